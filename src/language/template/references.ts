import { Formula } from "./formula.ts";
import type { Scope } from "./scope.ts";
import { Setting } from "./setting.ts";
import { Template } from "./template.ts";

/** A piece of a rondo that reads keys. */
type KeyReference = Template | Formula;

/**
 * Every template, formula and setting anywhere in a parsed piece of a rondo. They are searched for rather than listed,
 * so that a new field cannot be left out of the analysis.
 */
function partsIn(piece: unknown): (KeyReference | Setting<unknown>)[] {
  if (piece instanceof Template || piece instanceof Formula || piece instanceof Setting) return [piece];
  if (piece instanceof Map) return [...piece.values()].flatMap(partsIn);
  if (Array.isArray(piece)) return piece.flatMap(partsIn);
  const isRecord = typeof piece === "object" && piece !== null && Object.getPrototypeOf(piece) === Object.prototype;
  // A literal value holds no template, and may be huge.
  return isRecord && !("kind" in piece && piece.kind === "literal") ? Object.values(piece).flatMap(partsIn) : [];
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
