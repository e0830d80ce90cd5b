import { basename, dirname, join } from "node:path";
import { addNew } from "../../base/collections.ts";
import type { Notify } from "../../base/event.ts";
import { badInput } from "../../base/fatal.ts";
import { formatPlace, type Place } from "../../base/problem.ts";
import type { Column } from "../../base/row.ts";
import { filesAt } from "../../base/system/files/glob.ts";
import { type Inputs, realPath } from "../../base/system/files/inputs.ts";
import { listed, looseName, nearestAmong } from "../../base/words.ts";
import type { KeyLayers } from "../../language/template/keys.ts";
import { templatesIn } from "../../language/template/references.ts";
import { appendAlike } from "../../table/append.ts";
import { listTable, matrixAxis, rangeTable, valueTable } from "../../table/list.ts";
import { openTable } from "../../table/open.ts";
import { type TableOptions, type TableSettings, unreadable } from "../../table/reader.ts";
import type { Table, TableFile } from "../../table/table.ts";
import type { KeyUsage } from "../analysis/key-usage.ts";
import { capturedBy, stepsOf } from "../analysis/walk.ts";
import type { AxisPlan, DataFile, Plan } from "../plan.ts";
import { isSecretName } from "../secrets.ts";
import type { GivenKey } from "../vars.ts";

export interface DataOptions extends TableSettings {
  readonly data: readonly string[];
  readonly sheets?: readonly string[];
  readonly matrix: readonly string[];
  readonly inputs: Inputs;
  readonly notify: Notify;
  readonly signal?: AbortSignal;
}

/** The keys of `data` that mean nothing for a format. */
const IDLE_KEYS: Record<Column["dialect"], readonly [format: string, ...keys: string[]]> = {
  text: ["a text table", "sheet"],
  semicolon: ["a text table", "sheet"],
  json: ["a JSON table", "sheet", "delimiter"],
  sheet: ["a workbook", "encoding", "delimiter"],
};

/** Refuses a key of `data` that applies to none of its files. */
function checkSettings({ sheets, encoding, delimiter, place }: DataFile, files: readonly TableFile[]): void {
  for (const [key, value] of Object.entries({ sheet: sheets, encoding, delimiter })) {
    if (value === undefined || files.some(({ dialect }) => !IDLE_KEYS[dialect].includes(key))) continue;
    const { file, dialect } = files[0] as TableFile;
    const message = `${key} has no effect, since ${file} is ${IDLE_KEYS[dialect][0]}`;
    throw badInput({ message, place, hint: "remove it" });
  }
}

function filesOf(path: string, place: Place | undefined): string[] {
  let files: string[];
  try {
    files = filesAt(path);
  } catch (error) {
    throw unreadable(path, error);
  }
  if (files.length > 0) return files;
  const hint = `a glob starts from ${place ? "the rondo's" : "the current"} folder, and only ** enters subfolders`;
  throw badInput({ message: `no table matches ${path}`, place, hint });
}

/** Opens each file once, however often it is named, and of a workbook each of the sheets. */
async function openFiles(
  { files: paths, sheets = [], place }: Pick<DataFile, "files" | "sheets"> & { readonly place?: Place },
  options: TableOptions & Pick<DataOptions, "inputs">,
): Promise<Table[]> {
  const named = paths.flatMap((path) => filesOf(path, place).map((file) => ({ path, file })));
  options.inputs.add(...named.map(({ file }) => file));
  const [files, opened] = [new Set<string>(), new Set<string>()];
  const tables: Table[] = [];
  for (const { path, file } of named) {
    // A link in another folder counts by itself, since its rows read other files through `| file`.
    if (!addNew(files, join(realPath(dirname(file)), basename(file)))) continue;
    for (const sheet of sheets.length > 0 ? sheets : [undefined]) {
      const table = await openTable(file, { ...options, sheet, showsSheet: sheets.length > 1 });
      const [own] = table.files as [TableFile];
      // Recordings know a table by its name, which a new file under a glob must not change.
      if (addNew(opened, formatPlace(own))) tables.push(path === file ? table : { ...table, name: path });
      if (own.dialect !== "sheet") break;
    }
  }
  return tables;
}

function axisTable(axis: AxisPlan): Table {
  const name = `matrix.${axis.key}`;
  return "range" in axis ? rangeTable(name, axis.key, axis.range, axis.place) : valueTable(name, axis.key, axis.values);
}

/** A `--matrix` takes the place of the rondo's axis of that name, and the others follow. */
function matrixAxes({ matrix }: Plan, flags: readonly string[]): Table[] {
  const given = flags.map(matrixAxis);
  const own = matrix.map((axis) => {
    const index = given.findIndex(({ columns }) => looseName(columns[0]?.name ?? "") === looseName(axis.key));
    return index < 0 ? axisTable(axis) : (given.splice(index, 1)[0] as Table);
  });
  return [...own, ...given];
}

/** The rondo's tables and axes and the command line's, checked. `wanted` are the keys that the rondo reads. */
export async function openAxes(plan: Plan, options: DataOptions, wanted: () => readonly string[]): Promise<Table[]> {
  const own = options.data.length > 0 ? undefined : plan.data;
  const { sheets } = options;
  const reading = (): TableOptions & DataOptions => {
    const [names, optional] = [wanted(), [...plan.keys.keys()]];
    const hasSecrets = [...names, ...optional].some((name) => isSecretName(plan, name));
    return { ...options, wanted: names, optional, hasSecrets: hasSecrets || plan.secrets.length > 0 };
  };
  let tables = own && "rows" in own ? [listTable(plan.file, own.rows)] : [];
  if (options.data.length > 0) tables = await openFiles({ files: options.data, sheets }, reading());
  if (own && "files" in own) {
    // Sheets are a choice, which the flag overrides. An encoding or a delimiter is a fact about these files.
    const { encoding = options.encoding, delimiter = options.delimiter } = own;
    tables = await openFiles(sheets?.length ? { ...own, sheets } : own, { ...reading(), encoding, delimiter });
    checkSettings(
      own,
      tables.flatMap(({ files = [] }) => files),
    );
  }
  return [...appendAlike(tables), ...matrixAxes(plan, options.matrix)];
}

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
