import { Redactor } from "../masking/redactor.ts";
import type { Secrets } from "../model/secrets.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { rowValues } from "../rondo/rows.ts";
import type { Filters } from "../run/selection.ts";
import type { RunServices } from "../run/services.ts";
import type { RunOptions } from "./options.ts";

/**
 * A hash of all that decides which rows run. Shards of one run share it, wherever they were checked out.
 * TAP files hold it, so the order and spelling of its parts must not change.
 */
export function inputsHash(options: RunOptions, rondos: readonly Rondo[], secrets: Secrets): string {
  const { matrix = [], tags = [], skipTags = [], rows = [], where, snapshot, safe, dryRun, overrides = [] } = options;
  const texts = rondos.map(({ plan, table }) => [
    plan.sources.map(({ text }) => text.replaceAll("\r\n", "\n")),
    table?.digest,
  ]);
  const ranges = rows.map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`));
  const lists = [tags, skipTags, ranges].map((items) => (items.length > 0 ? [items.join()] : []));
  const switches = [snapshot, safe, dryRun].map((isOn) => (isOn ? [""] : []));
  const flags = [matrix, ...lists, where === undefined ? [] : [where], ...switches];
  const keys = [...overrides].map(([key, value]) => secrets.mask(`${key}=${value}`));
  return Bun.hash(JSON.stringify([texts, flags, keys])).toString(16);
}

/** Tells which rows an earlier TAP report shows as passed. */
export async function passedBefore(
  file: string,
  inputs: string,
  { secrets, notify }: RunServices,
): Promise<Filters["passedBefore"]> {
  const passed = await (await import("../merge/passed-rows.ts")).passedRows(file);
  const isSameRun = passed.inputs?.startsWith(inputs) !== false;
  if (!isSameRun) {
    notify("warning", {
      message: `${file} comes from other rondos, tables or flags; the rows that passed there are not played`,
    });
  }
  const redactor = new Redactor(secrets);
  return ({ suite }, row) => {
    const values = row && rowValues(row);
    // Once the table has changed, the report cannot show whether a secret in it has.
    if (!isSameRun && values?.values.some((value) => secrets.mask(value) !== value)) return false;
    return passed.has(suite.file, values && redactor.row(values), suite.columns);
  };
}
