import type { Column } from "../../base/row.ts";
import { Keys } from "../../language/template/keys.ts";
import { type Binding, pendingBinding } from "../../language/template/scope.ts";

/** Far more than are ever shown. Each hint searches all the keys. */
const MOST_EXPLAINED = 100;

/** Keys for a row that is any row: its cells are pending, and it notes what is asked of it. */
export class AnyRowKeys extends Keys {
  readonly asked = new Set<string>();
  /** The names that were asked for, and that no source gives. */
  readonly absent = new Set<string>();
  readonly usedColumns = new Set<number>();
  readonly #explained = new Set<string>();

  override get(name: string): Binding | undefined {
    this.asked.add(name);
    const binding = super.get(name);
    if (!binding) this.absent.add(name);
    return binding;
  }

  override explain(name: string, captured: readonly string[]): string | undefined {
    if (this.#explained.size < MOST_EXPLAINED) this.#explained.add(name);
    return this.#explained.has(name) ? super.explain(name, captured) : undefined;
  }

  protected override cell(index: number, name: string): Binding {
    this.usedColumns.add(index);
    const column = this.layers.table.columns[index] as Column;
    const blank = column.alwaysBlank && !(column.dialect === "json" && this.layers.defaults.has(name));
    return { ...(blank ? { value: "" } : pendingBinding(name)), cell: { column } };
  }
}
