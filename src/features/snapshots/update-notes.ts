import type { Problem } from "../../base/problem.ts";
import { counted, listed } from "../../base/words.ts";
import type { BaselineChange, Store } from "./store.ts";

/** Beyond so many, the diff of the file is easier to read. */
const MOST_NAMED = 500;

/** One line for each row, and for each step that no row plays. */
function linesOf(changes: readonly BaselineChange[]): [label: string, value: string][] {
  const inOrder = changes.toSorted((left, right) => (left.row ?? 0) - (right.row ?? 0));
  const groups = [...Map.groupBy(inOrder, ({ row, step }) => row ?? step)];
  const lines = groups
    .slice(0, MOST_NAMED)
    .map(([id, [first]]): [string, string] =>
      typeof id === "number" ? ["changed", `row ${id}: ${first?.case}`] : ["changed", id],
    );
  return groups.length > MOST_NAMED ? [...lines, ["changed", `and ${groups.length - MOST_NAMED} more`]] : lines;
}

/** What `--update` says of the files that it has written, so that it accepts no difference unseen. */
export function* updateNotes({ changes, keys, file }: Store, files: readonly string[]): Generator<Problem> {
  if (keys.former.size > 0) yield { message: `gave ${counted(keys.former.size, "row")} a new key in ${file}` };
  if (changes.length + keys.former.size === 0) return;
  const { added = [], changed = [], restated = [] } = Object.groupBy(changes, ({ kind }) => kind);
  const secrets = restated.length > 0 ? `, and named the secrets in ${restated.length}` : "";
  yield {
    message: `added ${counted(added.length, "baseline")} and changed ${changed.length} in ${listed(files)}${secrets}`,
    facts: changed.length > 0 ? linesOf(changed) : undefined,
  };
}
