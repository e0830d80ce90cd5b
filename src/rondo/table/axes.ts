import type { Notify } from "../../model/event.ts";
import { badInput } from "../../model/fatal.ts";
import type { Column } from "../../model/row.ts";
import { looseName } from "../../model/words.ts";
import { listTable, matrixAxis, rangeTable, valueTable } from "../../table/list.ts";
import { openTable } from "../../table/open.ts";
import type { TableOptions, TableSettings } from "../../table/reader.ts";
import type { Table } from "../../table/table.ts";
import type { AxisPlan, DataFile, Plan } from "../plan.ts";
import { isSecretName } from "../secrets.ts";

export interface DataOptions extends TableSettings {
  readonly data: readonly string[];
  readonly matrix: readonly string[];
  readonly notify: Notify;
  readonly signal?: AbortSignal;
}

/** The keys of `data` that mean nothing for a format. */
const IDLE_KEYS: Record<Column["dialect"], readonly [format: string, ...keys: (keyof TableSettings)[]]> = {
  text: ["a text table", "sheet"],
  semicolon: ["a text table", "sheet"],
  json: ["a JSON table", "sheet", "delimiter"],
  sheet: ["a workbook", "encoding", "delimiter"],
};

/** A sheet is a choice, which the flag overrides. An encoding or a delimiter is a fact about this one file. */
async function openOwnTable(own: DataFile, options: TableOptions): Promise<Table> {
  const { file, place, encoding = options.encoding, delimiter = options.delimiter } = own;
  const table = await openTable(file, { ...options, encoding, delimiter, sheet: options.sheet ?? own.sheet });
  const [format, ...keys] = IDLE_KEYS[table.columns[0]?.dialect ?? "json"];
  const idle = keys.find((key) => own[key] !== undefined);
  if (idle) throw badInput({ message: `${idle} has no effect, since ${file} is ${format}`, place, hint: "remove it" });
  return table;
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
  const tables = own && "rows" in own ? [listTable(plan.file, own.rows)] : [];
  const reading = (): TableOptions => {
    const names = wanted();
    const hasSecrets = [...names, ...plan.keys.keys()].some((name) => isSecretName(plan, name));
    return { ...options, wanted: names, hasSecrets: hasSecrets || plan.secrets.length > 0 };
  };
  if (own && "file" in own) tables.push(await openOwnTable(own, reading()));
  for (const file of options.data) tables.push(await openTable(file, reading()));
  return [...tables, ...matrixAxes(plan, options.matrix)];
}
