import { Formula } from "./formula.ts";
import type { Scope } from "./scope.ts";
import { Setting } from "./setting.ts";
import { Template } from "./template.ts";

/** A piece of a rondo that reads keys. */
type KeyReference = Template | Formula;
type Part = KeyReference | Setting<unknown>;

/** What is slow to search in vain: a literal value, a reader with its schema, and a place, which works out its excerpt. */
function holdsNoPart({ kind, read, file, column }: Record<string, unknown>): boolean {
  return kind === "literal" || typeof read === "function" || (typeof file === "string" && typeof column === "number");
}

/**
 * Every template, formula and setting anywhere in a parsed piece of a rondo. They are searched for rather than listed,
 * so that a new field cannot be left out of the analysis.
 */
function partsIn(piece: unknown, found: Part[] = []): Part[] {
  if (typeof piece !== "object" || piece === null) return found;
  if (Array.isArray(piece)) {
    for (const item of piece) partsIn(item, found);
  } else if (Object.getPrototypeOf(piece) === Object.prototype) {
    const record = piece as Record<string, unknown>;
    if (!holdsNoPart(record)) for (const key in record) partsIn(record[key], found);
  } else if (piece instanceof Template || piece instanceof Formula || piece instanceof Setting) {
    found.push(piece);
  } else if (piece instanceof Map) {
    for (const value of piece.values()) partsIn(value, found);
  }
  return found;
}

export function referencesIn(piece: unknown): KeyReference[] {
  return partsIn(piece).map((part) => (part instanceof Setting ? part.template : part));
}

export function settingsIn(piece: unknown): Setting<unknown>[] {
  return partsIn(piece).filter((part) => part instanceof Setting);
}

export function templatesIn(piece: unknown): Template[] {
  return referencesIn(piece).filter((reference) => reference instanceof Template);
}

/** Whether a template in it reads a value that only a run can tell. Throws a ProblemError for a missing key. */
export function isPending(piece: unknown, scope: Scope): boolean {
  return templatesIn(piece).some((template) => template.bind(scope)?.pending);
}
