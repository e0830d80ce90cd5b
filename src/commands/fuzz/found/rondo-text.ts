import { formatDuration } from "../../../base/duration.ts";
import { badInput } from "../../../base/fatal.ts";
import { type Json, type JsonObject, listOrEmpty, objectOrEmpty, sameJson } from "../../../base/json.ts";
import type { Row } from "../../../base/row.ts";
import { Redactor } from "../../../base/secrets/redactor.ts";
import { type KeyUsage, keyUsageOf } from "../../../rondo/analysis/key-usage.ts";
import { columnName, columnsOf, type Rondo } from "../../../rondo/rondo.ts";
import { quotedNode, yamlText } from "../../../rondo/write.ts";
import type { PlayContext } from "../../../run/hooks.ts";
import { ORACLES } from "../../../steps/checks/conduct.ts";
import { FREE_OF } from "../../../steps/checks/free-of.ts";
import { ANSWERS, routesOfAnswers } from "../api-answers.ts";
import { findingMessage, isWarning } from "../cases.ts";
import type { Search } from "../search.ts";
import { MADE } from "../trial.ts";
import { Reproducer, VARIABLE_KEY } from "./reproduce.ts";

const COLUMNS = [
  "tool",
  "kind",
  "args",
  "message",
  "first",
  "on_server",
  "must_refuse",
  "dies_later",
  ANSWERS,
  "together",
  "api_failure",
  FREE_OF,
  "may_change",
  "is_repeat",
];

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
    const [name, cell] = [columnName(rondo, index), row?.cells[index]];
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
      const { isShown, ...calls } = await new Reproducer(rondo, context, search, finding).reproduction();
      const { kind } = finding.symptom;
      const { mayChange } = search.caller;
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
      for (const column of columnsOf(rondo).filter((key) =>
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
        ...(finding.outage && { api_failure: finding.outage.name }),
        ...(Object.hasOwn(ORACLES, kind) && {
          [FREE_OF]: kind,
          ...(mayChange.length > 0 && { may_change: mayChange }),
        }),
        ...(finding.isRepeat && { is_repeat: true }),
        ...Object.fromEntries(lentCells(rondo, search.scene.row, context)),
        message: new Redactor(secrets).problem({ message: findingMessage(finding) }).message,
      });
    }
  }
  return rows;
}

const HEADING = [
  "Each row of the table is a call that refrain fuzz found to go wrong. It passes once the server answers it",
  "properly or refuses it clearly. Keep the rows, so that the bugs stay mended.",
];
const SEAL = /^# refrain fuzz writes this file anew, unless it has been edited: (\w+)\n/;

interface FoundRondo {
  /** The keys that say where its servers come from. */
  readonly setting: object;
  readonly table: object;
  readonly rows: readonly JsonObject[];
  /** The keys and columns of the fuzzed rondo. */
  readonly lentKeys: readonly string[];
  readonly timeoutMs: number;
  /** Whether an output of a `first` call may be a secret. */
  readonly hasSecrets: boolean;
  readonly hasApis: boolean;
}

/** The steps for the rows of one server. Those that no row needs are left out. */
function stepsFor(server: string | undefined, { rows, timeoutMs, hasApis }: FoundRondo): object[] {
  const own = rows.filter((row) => row.on_server === server);
  const has = (column: string): boolean => own.some((row) => row[column] !== undefined);
  const isOnly = own.length === rows.length;
  const guard = isOnly ? [] : [`on_server == ${JSON.stringify(server ?? "")}`];
  const where = (...more: string[]): object => ({ when: [...guard, ...more].join(" && ") || undefined });
  const first = {
    name: "first calls <<item.tool>>",
    ...where(),
    server,
    loop: "<<first>>",
    tool: "<<item.tool>>",
    args: "<<item.args | expand>>",
    routes: hasApis
      ? routesOfAnswers(
          `item.${ANSWERS}`,
          own.flatMap((row) => listOrEmpty(row.first).map(objectOrEmpty)),
        )
      : undefined,
    parse: "none",
    grab: { pattern: '<<item.grab | default "">>' },
    collect: MADE,
    expect: { graceful: true },
    ignore_errors: true,
  };
  const timeout = formatDuration(timeoutMs);
  const routes = (): object | undefined => (hasApis ? routesOfAnswers(ANSWERS, own) : undefined);
  const cell = (column: string): string | undefined => (has(column) ? `<<${column}>>` : undefined);
  const member = {
    name: "at once <<item.tool>>",
    server,
    loop: "<<together>>",
    tool: "<<item.tool>>",
    args: "<<item.args | expand>>",
  };
  const together = {
    ...where(),
    together: [{ ...member, parse: "none", timeout, expect: { graceful: true } }],
    routes: routes(),
  };
  const call = {
    name: "answers properly or refuses clearly",
    ...where(),
    server,
    tool: "<<tool>>",
    args: "<<args | expand>>",
    routes: routes(),
    parse: "none",
    timeout,
    expect: {
      graceful: true,
      is_error: cell("must_refuse"),
      ...Object.fromEntries(
        [FREE_OF, "may_change", "is_repeat"].map((key) => [key, has(FREE_OF) ? cell(key) : undefined]),
      ),
    },
  };
  const survives = {
    ...where('string(dies_later) == "true"'),
    block: [{ sleep: "250ms" }, { name: "is still running", server, request: "tools/list" }],
  };
  return [
    ...(has("first") ? [first] : []),
    ...(has("together") ? [together] : []),
    call,
    ...(has("dies_later") ? [survives] : []),
  ];
}

const sealOf = (body: string): string => Bun.hash.crc32(body).toString(16);

export function foundRondoText(found: FoundRondo): string {
  const { setting, table, rows, hasSecrets } = found;
  const servers = new Set(rows.map(({ on_server: server }) => server as string | undefined));
  const variables = [...new Set(JSON.stringify(rows).match(new RegExp(`(?<=<<${VARIABLE_KEY})\\w+`, "g")))].filter(
    (name) => !found.lentKeys.includes(VARIABLE_KEY + name),
  );
  const keys = variables.map((name) => [VARIABLE_KEY + name, `<<env.${name}>>`]);
  const secrets = [
    ...(hasSecrets && rows.some((row) => row.first) ? [MADE] : []),
    ...variables.map((name) => `env.${name}`),
  ];
  const body = yamlText(
    {
      ...setting,
      keys: keys.length > 0 ? Object.fromEntries(keys) : undefined,
      secrets: secrets.length > 1 ? secrets : secrets[0],
      isolate: "row",
      data: table,
      case: quotedNode("<<tool>>: <<kind>>"),
      rondo: [...servers].flatMap((server) => stepsFor(server, found)),
    },
    HEADING,
  );
  return `# refrain fuzz writes this file anew, unless it has been edited: ${sealOf(body)}\n${body}`;
}

/** What the first line says of a rondo that was written here, and whether the rest is still as it was. */
export function sealIn(text: string): { seal?: string; isIntact: boolean } {
  const plain = text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
  const [line = "", seal] = SEAL.exec(plain) ?? [];
  return { seal, isIntact: seal === sealOf(plain.slice(line.length)) };
}
