import type { CelFunc } from "@bufbuild/cel";
import { nearest } from "../../model/words.ts";
import { QueryError } from "../error.ts";
import { environment } from "./environment.ts";
import { type CallExpression, callNode, nameOf } from "./library.ts";
import { MACROS } from "./macros.ts";

/** What other languages call some of CEL's functions. */
const OTHER_NAMES = new Map([
  ["len", "size"],
  ["length", "size"],
  ["max", "math.greatest"],
  ["min", "math.least"],
  ["unique", "distinct"],
]);

function overloadsOf(name: string): CelFunc[] {
  return [...(environment().funcs.find(name) ?? [])];
}

function hasOverload({ function: name, target, args }: CallExpression): boolean {
  return overloadsOf(name).some((known) => !known.target === !target && known.arguments.length === args.length);
}

/** `math.abs(x)` is one function, although it parses as a method of `math`. This makes it so, in place. */
export function joinNamespace(call: CallExpression): void {
  const qualified = `${nameOf(call.target)}.${call.function}`;
  if (!call.target || overloadsOf(qualified).length === 0) return;
  // `sets.contains("a")` asks about a key named sets, which the library must not take for the namespace.
  if (hasOverload(call)) call.target = callNode(call.target, "dyn", [call.target]);
  else Object.assign(call, { function: qualified, target: undefined });
}

/** Throws a QueryError unless there is a function of that name which takes so many arguments. */
export function checkSignature(call: CallExpression, offset: number | undefined): void {
  if (hasOverload(call)) return;
  const { function: name } = call;
  const usages = overloadsOf(name).map(
    (known) => `${known.target ? "x." : ""}${name}(${[..."abc"].slice(0, known.arguments.length).join(", ")})`,
  );
  const usage = MACROS.get(name) ?? [...new Set(usages)].join(" or ");
  if (usage !== "") throw new QueryError(`${name} cannot be called this way`, { offset, hint: `write ${usage}` });
  const known = [...MACROS.keys(), ...Array.from(environment().funcs, (func) => func.name)].filter((each) =>
    /^[a-z]/.test(each),
  );
  const prefix = `${nameOf(call.target)}.`;
  const siblings = known.filter((each) => each.startsWith(prefix));
  const near = OTHER_NAMES.get(name) ?? nearestFunction(name, siblings) ?? nearestFunction(name, known);
  const written = siblings.length > 0 ? prefix + name : name;
  throw new QueryError(`no function named "${written}"`, { offset, hint: near && `did you mean "${near}"?` });
}

/** Namespaces are left out of the comparison, so that `abs` finds `math.abs`. */
function nearestFunction(name: string, known: readonly string[]): string | undefined {
  const lastPart = (each: string): string => each.slice(each.indexOf(".") + 1);
  const near = nearest(name, known.map(lastPart));
  return known.find((each) => each === near) ?? known.find((each) => lastPart(each) === near);
}
