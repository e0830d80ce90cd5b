import type { WarnOnce } from "../base/event.ts";
import type { Suite } from "../base/result.ts";
import type { Column, Row } from "../base/row.ts";
import { type KeyLayers, Keys } from "../language/template/keys.ts";
import { type Builtins, Scope } from "../language/template/scope.ts";
import type { ClientUses } from "../mcp/session.ts";
import type { Table, TableFile } from "../table/table.ts";
import type { KeyUsage } from "./analysis/key-usage.ts";
import { builtinsOf } from "./builtins.ts";
import type { Plan, ServerPlan } from "./plan.ts";

/** A plan joined to its table, servers and `-e` values. Every key that it reads has a source. */
export interface Rondo {
  /** With only the steps that the tags and `--grep` leave. */
  readonly plan: Plan;
  readonly suite: Suite;
  readonly table?: Table;
  readonly tableFiles: readonly TableFile[];
  readonly layers: KeyLayers;
  readonly servers: ReadonlyMap<string, ServerPlan>;
  readonly defaultServer: string;
  readonly usage: KeyUsage;
  /** The columns that it reads outside `expect`, `xfail` and its labels, whatever the tags and `-e`. */
  readonly keyColumns: readonly number[];
  /** Set where reports gather rare columns in one, behind these. Only then do the suite's columns differ from the table's. */
  readonly shownColumns?: ReadonlySet<number>;
  /** For each capture that brings a secret, the names of those: its own, or paths into it. */
  readonly secretCaptures: ReadonlyMap<string, readonly string[]>;
  /** The files that `| file` reads for any row, and the recordings, once the rows have been scanned. */
  readonly files: Set<string>;
  /** Of all its steps, chosen or not. */
  readonly tags: readonly string[];
  /** Whether those have left out any of the steps that a row plays. */
  readonly lacksSteps: boolean;
  /** The rondo that `--grep` has left steps out of, and that the next `--grep` will choose from. */
  readonly beforeGrep?: Rondo;
  /** Whether each row, or each scenario, gets its own workspace and servers. */
  readonly isolated: boolean;
  /** Whether no two rows use the same workspace and servers at once. */
  readonly hasStackPerJob: boolean;
  readonly uses: ClientUses;
  /** For each server, the kinds of warning that it has earned in any of its sessions. */
  readonly warned: ReadonlyMap<string, Set<string>>;
  /** For a warning about one of its steps, which every row may earn again. */
  readonly warn: WarnOnce;
  /** Copies of it that a feature plays beside it, on other servers. */
  readonly companions: readonly Rondo[];
  /** Which of those copies it is, counting from 1. */
  readonly copy?: number;
}

/** The names of the table's columns. */
export function columnsOf({ layers }: Pick<Rondo, "layers">): string[] {
  return layers.table.columns.map(({ name }) => name);
}

export function columnName({ layers }: Rondo, index: number): string {
  return (layers.table.columns[index] as Column).name;
}

/** Whether its servers keep running while their workspace is put back for each row. */
export function resetsFiles({ plan, isolated }: Rondo): boolean {
  return plan.isolate === "files" && !isolated;
}

/** The keys of one row, or of none. Without `builtins`, the workspace and the port are pending. */
export function scopeOf({ plan, layers }: Rondo, row?: Row, builtins: Builtins = builtinsOf(plan)): Scope {
  return new Scope(new Keys(layers, builtins, row));
}
