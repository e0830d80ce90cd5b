import { existsSync, rmSync } from "node:fs";
import { badInput } from "../../base/fatal.ts";
import { ProblemError, problemOf } from "../../base/problem.ts";
import { AtomicFile } from "../../base/system/files/atomic-file.ts";
import { compareTexts, sortedByKey } from "../../base/words.ts";
import { mistake, type Node } from "../../language/yaml/node.ts";
import { count, mapOf, record, text } from "../../language/yaml/readers.ts";
import { doubleQuoted, readable } from "../../language/yaml/scalars.ts";
import { readSource } from "../../language/yaml/source.ts";
import { readTree } from "../../language/yaml/tree.ts";

/** In format 1, a row without `case` is keyed by all its columns. */
const FORMAT = 2;
/** YAML allows a key on the same line as its colon only up to 1024 characters. */
const LONGEST_PLAIN_KEY = 1000;

/** One case's baselines, by step. A Map for each case would take more memory than they do. */
type CaseBaselines = Record<string, string>;

/** It has no prototype, since a step may have any name. */
export function caseOf(steps: Iterable<readonly [string, string]> = []): CaseBaselines {
  const baselines: CaseBaselines = Object.create(null);
  for (const [step, text] of steps) baselines[step] = text;
  return baselines;
}

/** Baselines by case. */
export class Snap extends Map<string, CaseBaselines> {
  /** For each table that shares the file: how many of the cases were its own at its last update. */
  tables = new Map<string, number>();

  stepsOf(label: string): string[] {
    return Object.keys(this.get(label) ?? {});
  }

  put(label: string, step: string, text: string): void {
    this.getOrInsertComputed(label, () => caseOf())[step] = text;
  }
}

function headOf(format: number, tables: Snap["tables"]): string {
  const counts = sortedByKey(tables).map(([name, rows]) => `${key(name, "  ")} ${rows}\n`);
  const shared = counts.length > 0 ? `tables:\n${counts.join("")}` : "";
  return `# Baselines by case and step, written by refrain --update.\nformat: ${format}\n${shared}cases:\n`;
}

function key(name: string, indent: string): string {
  const spelled = doubleQuoted(name);
  return spelled.length > LONGEST_PLAIN_KEY ? `${indent}? ${spelled}\n${indent}:` : `${indent}${spelled}:`;
}

function caseText(label: string, steps: Iterable<[string, string]>): string {
  const lines = sortedByKey(steps).map(([step, baseline]) => `${key(step, "    ")} ${readable(baseline, "      ")}\n`);
  return `${key(label, "  ")}\n${lines.join("")}`;
}

/** Each case starts at this depth, and no line of a baseline does. */
const CASE = /^ {2}["?][\s\S]*?\n(?= {2}["?]|(?![\s\S]))/gm;

/**
 * Reads a file that is just as we write it, case by case. A tree with positions, which only an error needs, takes fifty
 * times the file's size. Undefined for any other text.
 */
function readAsWritten(whole: string): Snap | undefined {
  const text = whole.replaceAll("\r\n", "\n");
  const [head = ""] = /^[\s\S]*?\ncases:\n/.exec(text) ?? [];
  const cases = new Snap();
  let { length } = head;
  try {
    const { tables = {} } = Bun.YAML.parse(head) as { tables?: object };
    cases.tables = new Map(Object.entries(tables).filter(([, rows]) => Number.isInteger(rows)));
    if (![1, FORMAT].some((format) => head === headOf(format, cases.tables))) return undefined;
    for (const [written] of text.slice(head.length).matchAll(CASE)) {
      const [[label, data]] = Object.entries(Bun.YAML.parse(written) as object) as [[string, object]];
      const steps = Object.entries(data);
      if (cases.has(label) || caseText(label, steps) !== written) return undefined;
      cases.set(label, caseOf(steps));
      length += written.length;
    }
  } catch {
    return undefined;
  }
  return cases.size > 0 && length === text.length ? cases : undefined;
}

const snapRecord = record("a .snap file", { format: count, tables: mapOf(count), cases: mapOf(mapOf(text)) });

function formatOf(root: Node): number {
  const format = root.kind === "map" ? root.entries.get("format")?.value : undefined;
  if (format) return count.read(format, "format");
  throw mistake(root, "it names no format");
}

/** Empty where there is no such file. A file that cannot be read whole is an error, and is never written. */
export function readSnap(file: string): Snap {
  if (!existsSync(file)) return new Snap();
  let format: number;
  try {
    const source = readSource(file, { mostBytes: Number.POSITIVE_INFINITY });
    const snap = readAsWritten(source.text);
    if (snap) return snap;
    const root = readTree(source);
    format = formatOf(root);
    if (format <= FORMAT) {
      const { cases, tables = new Map() } = snapRecord.read(root, "a .snap file").values;
      if (!cases) throw new ProblemError({ message: "it has no cases" });
      return Object.assign(new Snap(cases.entries().map(([label, steps]) => [label, caseOf(steps)])), { tables });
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

/** `spelled` gives a baseline's text for the file, so that no more than one case is held in that form. */
export function writeSnap(
  file: string,
  cases: Snap,
  spelled: (label: string, step: string, text: string) => string,
): void {
  const kept = [...cases.keys()].filter((label) => cases.stepsOf(label).length > 0).sort(compareTexts);
  if (kept.length === 0) {
    rmSync(file, { force: true });
    return;
  }
  const draft = new AtomicFile(file);
  draft.write(headOf(FORMAT, cases.tables));
  for (const label of kept) {
    const steps = Object.entries(cases.get(label) ?? {});
    draft.write(
      caseText(
        label,
        steps.map(([step, text]) => [step, spelled(label, step, text)]),
      ),
    );
  }
  draft.commit();
}
