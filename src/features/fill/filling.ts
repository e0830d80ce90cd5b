import { badInput } from "../../base/fatal.ts";
import { type Json, textOf } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { failedWith, ownStep, type StepResult } from "../../base/result.ts";
import { type Column, keyInFile, type Origin, type Row } from "../../base/row.ts";
import { realPath } from "../../base/system/files/inputs.ts";
import { looseName, suggest } from "../../base/words.ts";
import type { Source } from "../../language/yaml/source.ts";
import { columnsOf, type Rondo } from "../../rondo/rondo.ts";
import type { Run } from "../../run/context.ts";
import type { Hooks, StepContext } from "../../run/hooks.ts";
import type { Table } from "../../table/table.ts";
import { type BoundSlot, type Claim, RowAnswers } from "./answers.ts";
import { ONLY_FILLABLE, type OpenedAxes, openColumns, refusal, slotsByColumn } from "./columns.ts";
import {
  checkWritable,
  type Destination,
  goldenDestination,
  rondoDestination,
  tableDestination,
} from "./destinations.ts";
import { type Address, CellLedger, holdsSecret, writtenPanel } from "./ledger.ts";

interface FillOptions {
  readonly names: readonly string[];
  /** Those of the names whose failing cells are replaced. */
  readonly replaced: readonly string[];
  readonly repeats: boolean;
}

export function filling({ names, replaced, repeats }: FillOptions, run: Run): Hooks {
  const ledger = new CellLedger();
  const opened = new Map<string, OpenedAxes>();
  /** By each file's real path, and by the paths that lead to it. */
  const destinations = new Map<string, Destination>();
  /** The real paths of the rondos and tables, which no golden file may replace. */
  const ownFiles = new Set<string>();
  /** The tables in which more than one play may come to a cell. */
  const shared = new Set<Destination>();
  const fillable = new Set<string>();
  /** The columns that a plain run refuses, or warns of, until they are written: with a value, or else at all. */
  const wanting = new Map<string, { readonly name: string; readonly needsValue: boolean }>();
  const looseReplaced = new Set(replaced.map(looseName));

  function destinationAt(file: string, open: () => Destination): Destination {
    return destinations.getOrInsertComputed(
      file,
      () => destinations.get(realPath(file)) ?? destinations.getOrInsert(realPath(file), open()),
    );
  }

  /** Throws unless the column's table can be written. */
  function destinationsOf(column: Column, { name, files }: Table, { plan }: Rondo): Destination[] {
    const refuse = (why: string, hint: string): never => {
      throw refusal(column, why, undefined, hint);
    };
    if (!files) return refuse(`${name} is no table`, "move the column to a table");
    return files.map(({ file, dialect, layout }) => {
      if (dialect === "sheet") return refuse(`${file} is a workbook`, 'save the sheet as "CSV UTF-8", and fill that');
      if (layout?.text.source.isPipe) return refuse(`${file} is a pipe`, "save the rows in a file, and name that");
      if (layout) return destinationAt(file, () => tableDestination(layout));
      // The rows may stand in a base file.
      const [row] = plan.data && "rows" in plan.data ? plan.data.rows : [];
      const source = plan.sources.find((each) => each.file === row?.place.file) as Source;
      return destinationAt(source.file, () => rondoDestination(source));
    });
  }

  /** Undefined for a cell that is to name a golden file, and names none. */
  function addressOf({ golden, template, binding: { cell } }: BoundSlot): Address | Problem | undefined {
    if (golden !== undefined) {
      if (ownFiles.has(realPath(golden))) return { message: "it is a rondo or a table of this run" };
      return { destination: destinationAt(golden, () => goldenDestination(golden)), row: "", column: "" };
    }
    if (template.uses("file")) return undefined;
    const origin = cell.origin as Origin;
    const destination = destinations.get(origin.file) as Destination;
    return { destination, row: keyInFile(origin), column: cell.column.name };
  }

  /** A column that no row of JSON has is written into each, also where it stays blank, so that the rondo finds it. */
  function cellValueOf({ target, value }: Claim, { plan }: Rondo): Json | undefined {
    const { column } = target.binding.cell;
    if (value !== undefined || !opened.get(plan.file)?.absent.includes(column.name)) return value;
    return target.expectation.key === "is_error" ? false : "";
  }

  /** Enters a row's claims, and gives a failed step for each cell that it keeps from being written. */
  function settle(claims: readonly Claim[], isSound: boolean, { rondo, row }: StepContext): StepResult[] {
    const steps = new Map<string, StepResult>();
    const addresses: Address[] = [];
    for (const claim of claims) {
      const { target, isUnchecked } = claim;
      const value = cellValueOf(claim, rondo);
      const address = addressOf(target);
      let objection = claim.objection;
      if (!address || "message" in address) objection ??= value === undefined ? undefined : address;
      else {
        addresses.push(address);
        if (isSound && value !== undefined)
          objection ??= holdsSecret(value, run)
            ? { message: "it holds a secret" }
            : address.destination.objection?.(value, rondo.plan.strict);
        if (objection || !isSound) ledger.withhold(address);
        else if (!isUnchecked)
          objection = ledger.enter({ ...address, value, isBlank: target.isBlank, from: (row as Row).number });
      }
      if (!objection || (!isSound && !claim.objection)) continue;
      const what = target.golden ?? `column "${target.binding.cell.column.name}"`;
      const actual = value === undefined ? undefined : textOf(value);
      const problem = {
        actual,
        ...objection,
        message: `${what} was not written: ${objection.message}`,
        inexcusable: true,
      };
      steps.getOrInsert(what, ownStep("fill", failedWith(problem), target.template.place));
    }
    for (const address of addresses)
      if (!address.destination.isGolden && !shared.has(address.destination)) ledger.close(address);
    return [...steps.values()];
  }

  async function write(): Promise<void> {
    const written = await ledger.write(run);
    run.emit({ type: "panel", panel: writtenPanel(written) });
    for (const { column, value } of written)
      if (value !== "" || !wanting.get(looseName(column))?.needsValue) wanting.delete(looseName(column));
    const [idle] = wanting.values();
    if (idle === undefined || run.hasFailed() || run.signal.aborted) return;
    const hint = "see that its check names something that the output has, or remove the check";
    throw badInput({
      message: `no answer had a value for column "${idle.name}", so it is still blank in every row`,
      hint,
    });
  }

  return {
    axes(axes, plan) {
      const own = openColumns(names, axes, plan);
      opened.set(plan.file, own);
      for (const { file } of [...plan.sources, ...axes.flatMap(({ files = [] }) => files)])
        ownFiles.add(realPath(file));
      return own.axes;
    },
    prepare(rondo) {
      const { axes, blank, absent } = opened.get(rondo.plan.file) as OpenedAxes;
      const known = new Set(destinations.values());
      for (const [column, slots] of slotsByColumn(rondo)) {
        fillable.add(looseName(column.name));
        const own = slots.filter(({ template }) => !template.uses("file"));
        if (own.length === 0) continue;
        const needsValue = own.some(({ expectation }) => ["contains", "json"].includes(expectation.key));
        if ((needsValue ? blank : absent).includes(column.name))
          wanting.set(looseName(column.name), { name: column.name, needsValue });
        for (const destination of destinationsOf(column, axes[column.axis] as Table, rondo)) {
          checkWritable(destination.file);
          if (repeats || axes.length > 1 || known.has(destination)) shared.add(destination);
        }
      }
      return rondo;
    },
    async aroundSuites(suites, play) {
      const name = names.find((each) => !fillable.has(looseName(each)));
      if (name !== undefined) {
        const columns = [...new Set(suites.selections.flatMap(({ rondo }) => columnsOf(rondo)))];
        if (columns.map(looseName).includes(looseName(name)))
          throw badInput({
            message: `column "${name}" cannot be filled, since no check reads it`,
            hint: ONLY_FILLABLE,
          });
        throw badInput({
          message: `there is no column "${name}" to fill`,
          hint: columns.length > 0 ? suggest(name, columns, "columns") : "give the rondo a table",
        });
      }
      try {
        await play(suites);
      } catch (error) {
        run.notify("note", { message: "nothing was written, because the run ended early" });
        throw error;
      }
      await write();
    },
    async aroundSteps(context, play) {
      // What a row with a known bug answers is not what it should.
      if (!context.row || context.excuse === "known") return play(context);
      const answers = new RowAnswers(({ column }) => looseReplaced.has(looseName(column.name)));
      const played = await play({ ...context, hooks: [answers, ...context.hooks] });
      const failures = settle(answers.claims, answers.isSound(played), context);
      return failures.length > 0 ? { ...played, results: [...played.results, ...failures] } : played;
    },
  };
}
