import { existsSync, rmSync } from "node:fs";
import { badInput } from "../model/fatal.ts";
import { ProblemError, problemOf } from "../model/problem.ts";
import { sortedByKey } from "../model/words.ts";
import { writeAtomically } from "../system/files/atomic-file.ts";
import { mistake, type Node } from "../yaml/node.ts";
import { count, mapOf, record, text } from "../yaml/readers.ts";
import { doubleQuoted, readable } from "../yaml/scalars.ts";
import { readSource } from "../yaml/source.ts";
import { readTree } from "../yaml/tree.ts";

const FORMAT = 1;
/** YAML allows a key on the same line as its colon only up to 1024 characters. */
const LONGEST_PLAIN_KEY = 1000;

/** Baselines by case, and then by step. */
export type Snap = Map<string, Map<string, string>>;

const snapRecord = record("a .snap file", { format: count, cases: mapOf(mapOf(text)) });

function formatOf(root: Node): number {
  const format = root.kind === "map" ? root.entries.get("format")?.value : undefined;
  if (format) return count.read(format, "format");
  throw mistake(root, "it names no format");
}

/** Empty where there is no such file. A file that cannot be read whole is an error, and is never written. */
export function readSnap(file: string): Snap {
  if (!existsSync(file)) return new Map();
  let format: number;
  try {
    const root = readTree(readSource(file, { mostBytes: Number.POSITIVE_INFINITY }));
    format = formatOf(root);
    if (format <= FORMAT) {
      const { cases } = snapRecord.read(root, "a .snap file").values;
      if (!cases) throw new ProblemError({ message: "it has no cases" });
      return cases;
    }
  } catch (error) {
    const { message, place } = problemOf(error);
    throw badInput({
      message: `${file} is damaged: ${message}`,
      place,
      hint: "restore it from version control, or delete it and run --update",
    });
  }
  throw badInput({
    message: `${file} has format ${format}, and this Refrain reads only up to ${FORMAT}`,
    hint: "use a newer Refrain",
  });
}

function key(name: string, indent: string): string {
  const spelled = doubleQuoted(name);
  return spelled.length > LONGEST_PLAIN_KEY ? `${indent}? ${spelled}\n${indent}:` : `${indent}${spelled}:`;
}

export function writeSnap(file: string, snap: Snap): void {
  const lines = sortedByKey(snap)
    .filter(([, steps]) => steps.size > 0)
    .flatMap(([label, steps]) => [
      key(label, "  "),
      ...sortedByKey(steps).map(([step, baseline]) => `${key(step, "    ")} ${readable(baseline, "      ")}`),
    ]);
  if (lines.length === 0) rmSync(file, { force: true });
  else
    writeAtomically(
      file,
      `# Baselines by case and step, written by refrain --update.\nformat: ${FORMAT}\ncases:\n${lines.join("\n")}\n`,
    );
}
