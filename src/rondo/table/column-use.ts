import type { Notify } from "../../model/event.ts";
import { badInput } from "../../model/fatal.ts";
import { nearestAmong } from "../../model/speller.ts";
import { listed } from "../../model/words.ts";
import type { KeyLayers } from "../../template/keys.ts";
import { templatesIn } from "../../template/references.ts";
import type { KeyUsage } from "../analysis/key-usage.ts";
import { capturedBy, stepsOf } from "../analysis/walk.ts";
import type { Plan } from "../plan.ts";
import type { GivenKey } from "../vars.ts";

/** Values are never expanded again, which surprises whoever writes `<<workspace>>` into a table. */
function hintAtExpand(plan: Plan, { table }: KeyLayers, usage: KeyUsage, notify: Notify): void {
  const holders = table.columns.filter(({ namesWorkspace }, index) => namesWorkspace && usage.usedColumns.has(index));
  if (holders.length === 0) return;
  const pieces = stepsOf(plan).map((step) => (step.kind === "motif" ? step.with : step.kind === "action" && step));
  const expanded = new Set(
    templatesIn([plan.keys, plan.servers, plan.services, plan.workspace, pieces])
      .filter((template) => template.uses("expand"))
      .flatMap(({ placeholders }) => placeholders.map(({ name }) => table.columns[table.indexOf(name) ?? -1])),
  );
  // What is expanded may also be a loop's item or a key, which any column can feed.
  if (expanded.has(undefined)) return;
  for (const { name } of holders.filter((column) => !expanded.has(column))) {
    notify("note", {
      message: `column "${name}" holds <<workspace>>, which is sent as it is written`,
      hint: `to have it filled in, write <<${name} | expand>>`,
    });
  }
}

/** Refuses a table that makes no difference, and warns of names that look like misspelled keys. */
export function checkUse(
  plan: Plan,
  layers: KeyLayers,
  given: ReadonlyMap<string, GivenKey>,
  usage: KeyUsage,
  notify: Notify,
): void {
  const { table, overrides, defaults } = layers;
  hintAtExpand(plan, layers, usage, notify);
  const captured = new Set(stepsOf(plan).flatMap(capturedBy));
  const absent = [...usage.absent].filter(
    (name) => !captured.has(name.split(".")[0] as string) && table.indexOf(name.split(".")[0] as string) === undefined,
  );
  const atDefault = [...usage.asked].filter(
    (name) => defaults.has(name) && !overrides.has(name) && table.indexOf(name) === undefined,
  );
  const unused = table.columns.filter(({ name }, index) => !usage.usedColumns.has(index) && !overrides.has(name));
  const strays = [
    ...unused.map(({ name }) => ({ name, what: `the column "${name}" of ${table.tableName}` })),
    ...[...given]
      .filter(([name]) => !usage.asked.has(name))
      .map(([name, { file }]) => ({ name, what: file === undefined ? `-e ${name}` : `the key "${name}" of ${file}` })),
  ];
  // A JSON row that misspells a key leaves that cell blank, which switches its check off.
  const keysOfRows = table.columns
    .filter(({ dialect }, index) => dialect === "json" && usage.usedColumns.has(index))
    .map(({ name }) => name);
  const fates = new Map([
    ...keysOfRows.map((name) => [name, "is blank where a row lacks it"] as const),
    ...absent.map((name) => [name, "has no value"] as const),
    ...atDefault.map((name) => [name, "is left at its default"] as const),
  ]);
  const nearestKey = nearestAmong([...fates.keys()]);
  for (const { name, what } of strays) {
    const near = nearestKey(name);
    if (near)
      notify("warning", {
        message: `${what} is not used, and the key "${near}" ${fates.get(near)}`,
        hint: `did you mean "${near}"?`,
      });
  }
  if (table.columns.length === 0 || usage.usedColumns.size > 0) return;
  const names = table.columns.map(({ name }) => name);
  throw badInput({
    message: `${plan.file} uses no column of ${table.tableName}, so every row would test the same thing`,
    hint: `the columns are ${listed(names)}; use one as <<${names[0]}>>, in a step that plays and with no -e over it`,
  });
}
