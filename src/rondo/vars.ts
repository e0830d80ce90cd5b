import { dirname } from "node:path";
import { textOf } from "../model/json.ts";
import { lineOf, ProblemError, problemOf } from "../model/problem.ts";
import type { Binding } from "../template/scope.ts";
import { allKeys } from "../yaml/inline-secrets.ts";
import { jsonOf, type Node } from "../yaml/node.ts";
import { anything, either, mapOf, mapped, type Reader, scalarOrNothing } from "../yaml/readers.ts";
import { readSource, Source } from "../yaml/source.ts";
import { readTree } from "../yaml/tree.ts";

/** A key from outside the rondo. Its value is never expanded, and from the command line it is text. */
export interface GivenKey extends Binding {
  /** Set for one from `--vars`. */
  readonly file?: string;
}

const valueText: Reader<string> = either(
  "scalar",
  mapped(scalarOrNothing, ({ value, text }) => (value === null ? "" : text)),
  mapped(anything, (_, node) => textOf(jsonOf(node))),
);

/** The file does not say which of its keys are secrets, so a mistake in it shows no value. */
function readConcealed(file: string, text: string): Node {
  try {
    return readTree(new Source(file, text, { secretNames: () => allKeys(text) }));
  } catch (error) {
    const place = error instanceof ProblemError ? error.problem.place : undefined;
    // A line with no key and no stars may be a value that has slipped.
    if (!place || /[:*]/.test(place.excerpt ?? "")) throw error;
    throw new ProblemError({ ...problemOf(error), place: lineOf(place) });
  }
}

function readVars(file: string): [string, GivenKey][] {
  const { text } = readSource(file);
  const root = readConcealed(file, text);
  if (root.kind === "scalar" && root.absent) throw new ProblemError({ message: `${file} is empty`, place: { file } });
  if (root.kind !== "map") {
    const message = "--vars takes a YAML or JSON map of keys and values";
    throw new ProblemError({ message, place: { file }, hint: "write each on a line, as key: value" });
  }
  const values = mapOf(valueText).read(root, "--vars");
  return [...values].map(([name, value]) => [name, { value, file, folder: dirname(file) }]);
}

/** A later file wins over an earlier one, and `-e` over them all. Throws a ProblemError for a mistake in a file. */
export function givenKeys(files: readonly string[], typed: ReadonlyMap<string, string>): Map<string, GivenKey> {
  return new Map([
    ...files.flatMap(readVars),
    ...[...typed].map(([name, value]) => [name, { value, folder: "." }] as const),
  ]);
}
