import { Redactor } from "../../masking/redactor.ts";
import { badInput } from "../../model/fatal.ts";
import { type Json, type JsonObject, sameJson } from "../../model/json.ts";
import type { Row } from "../../model/row.ts";
import { type KeyUsage, keyUsageOf } from "../../rondo/analysis/key-usage.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import type { PlayContext } from "../../run/hooks.ts";
import { findingMessage, isWarning } from "../cases.ts";
import type { Search } from "../search.ts";
import { Reproducer } from "./reproduce.ts";

const COLUMNS = ["tool", "kind", "args", "message", "first", "on_server", "must_refuse", "dies_later"];

/** What the lent parts of a rondo read. */
function lentUsage({ plan, servers, layers }: Rondo): KeyUsage {
  return keyUsageOf({ ...plan, steps: [], label: undefined }, servers, layers);
}

/** A column of the findings would take the place of a key of the same name. */
export function refuseTakenColumns(rondo: Rondo): void {
  const { asked } = lentUsage(rondo);
  const taken = COLUMNS.find((name) => asked.has(name));
  if (taken === undefined) return;
  const message = `--out needs the name "${taken}" for a column, but the servers or the workspace of ${rondo.plan.file} use that key`;
  throw badInput({ message, hint: "rename the key" });
}

/** The cells that servers, services and the workspace are made from. A secret one has to be given again, with -e. */
function lentCells(rondo: Rondo, row: Row | undefined, { secrets }: PlayContext): [string, Json][] {
  return [...lentUsage(rondo).usedColumns].flatMap((index) => {
    const [name, cell] = [rondo.suite.columns[index] as string, row?.cells[index]];
    return cell === undefined || !sameJson(secrets.maskData(cell), cell) ? [] : [[name, cell]];
  });
}

/** A row for each finding, with its secrets masked. Each is tried on a new server first. */
export async function rowsOf(
  searches: readonly Search[],
  rondo: Rondo,
  context: PlayContext,
  isStrict: boolean,
): Promise<JsonObject[]> {
  const { secrets, notify } = context;
  const rows: JsonObject[] = [];
  for (const search of searches.toSorted((a, b) => a.target.number - b.target.number)) {
    const { name, tool, server } = search.target;
    for (const finding of search.findings.all) {
      const { args, first, isShown } = await new Reproducer(rondo, context, search, finding).reproduction();
      const { kind } = finding.symptom;
      const calls = { args, ...(first.length > 0 && { first }) };
      const masked = secrets.maskData(calls);
      const row = `the row for the ${kind} of ${name}`;
      if (isShown === false)
        notify("warning", {
          message: `${row} does not show it on a new server`,
          hint: "it needs what other calls left behind: list those under first, in the row",
        });
      if (!sameJson(masked, calls))
        notify("warning", {
          message: `${row} has *** in place of a secret`,
          hint: "put the secret under keys and secrets in the rondo, and write that key's placeholder there",
        });
      const written = JSON.stringify(calls);
      for (const column of rondo.suite.columns.filter((key) =>
        [">>", "."].some((end) => written.includes(`<<${key}${end}`)),
      ))
        notify("warning", {
          message: `${row} needs the secret column "${column}"`,
          hint: `give it with -e ${column}=…`,
        });
      rows.push({
        tool: tool.name,
        kind,
        ...masked,
        ...(server !== rondo.defaultServer && { on_server: server }),
        ...(isWarning(finding) && isStrict && { must_refuse: true }),
        ...(finding.isLate && { dies_later: true }),
        ...Object.fromEntries(lentCells(rondo, search.scene.row, context)),
        message: new Redactor(secrets).problem({ message: findingMessage(finding) }).message,
      });
    }
  }
  return rows;
}
