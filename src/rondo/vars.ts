import { dirname } from "node:path";
import { textOf } from "../base/json.ts";
import { ProblemError } from "../base/problem.ts";
import type { Binding } from "../language/template/scope.ts";
import { jsonOf } from "../language/yaml/node.ts";
import { anything, either, mapOf, mapped, type Reader, scalarOrNothing } from "../language/yaml/readers.ts";
import { readSource } from "../language/yaml/source.ts";
import { readTree } from "../language/yaml/tree.ts";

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

function readVars(file: string): [string, GivenKey][] {
  // The file does not say which of its keys are secrets, so a mistake in it shows no value.
  const root = readTree(readSource(file, { secretNames: () => "all" }));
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
