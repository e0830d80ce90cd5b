// Arguments hold values that belong to one server's life, such as its workspace's path and the ids that it gave out.
// To be sent to another, they need that one's values.

import { isList, isObject, type Json, type JsonPath, textOf } from "../../base/json.ts";
import { problemsIn } from "../../base/problem.ts";
import type { Row } from "../../base/row.ts";
import { quotePattern } from "../../base/words.ts";
import { parseData } from "../../language/query/data.ts";
import { compilePattern } from "../../language/query/pattern.ts";
import { leavesOf, valueAt } from "../../language/schema/generate/paths.ts";
import type { Scope } from "../../language/template/scope.ts";
import { allSteps, capturedBy } from "../../rondo/analysis/walk.ts";
import { type Rondo, scopeOf } from "../../rondo/rondo.ts";
import { secretNamesOf } from "../../rondo/secrets.ts";
import type { StepContext } from "../../run/hooks.ts";
import { grabbed } from "../../steps/actions/choose-output.ts";
import type { CallOutput } from "../../steps/checks/call-output.ts";

/** A shorter value would turn up in arguments by chance. */
export const SHORTEST = 5;
const MOST_LEAVES = 2000;
const ID_IN_TEXT = /[\w-]*\d[\w-]*/g;
const LABEL_BEFORE = /[^\d\n]{0,20}$/;

/** The values of the workspace, the ports and what `before` captured, by their keys. */
export function keyValuesOf({ rondo: { plan }, scope }: StepContext): Map<string, string> {
  const captured = [...allSteps(plan.before)].flatMap(capturedBy);
  const ports = [...plan.services.keys()].map((name) => `services.${name}.port`);
  const urls = [...plan.apis.keys()].map((name) => `apis.${name}.url`);
  return valuesIn(scope, ["workspace", "port", ...ports, ...urls, ...captured]);
}

/** The values that may be secrets and that are known before a row plays, by their keys. */
export function secretValuesOf(rondo: Rondo, row: Row | undefined): Map<string, string> {
  const { plan, layers, usage } = rondo;
  const variables = [...usage.variables].map((name) => `env.${name}`);
  return valuesIn(scopeOf(rondo, row), [...variables, ...secretNamesOf(plan, layers, usage.asked)], true);
}

function valuesIn(scope: Scope, names: readonly string[], includesWholes = false): Map<string, string> {
  const values = new Map<string, string>();
  for (const name of names) {
    problemsIn(() => {
      const binding = scope.find(name);
      if (!binding || binding.pending) return;
      const whole = textOf(binding.value);
      for (const [path, leaf] of idsIn(parseData(whole), binding.value)) values.set([name, ...path].join("."), leaf);
      if (includesWholes && whole !== "") values.set(name, whole);
    });
  }
  return values;
}

/** The parts of some data, or else the whole of a text, that a placeholder can reach and that might be ids. */
function idsIn(data: Json | undefined, whole: Json, shortest = SHORTEST): [JsonPath, string][] {
  return [...leavesOf(isObject(data) || isList(data) ? data : whole).take(MOST_LEAVES)]
    .filter(([path, leaf]) => typeof leaf !== "boolean" && path.every((key) => /^[\w-]+$/.test(String(key))))
    .map(([path, leaf]): [JsonPath, string] => [path, textOf(leaf)])
    .filter(([, text]) => text.length >= shortest);
}

/** Where an output holds a value that a later call sends: at a path of its data, or else where a pattern finds it. */
export interface Link {
  readonly value: string;
  readonly path: JsonPath;
  readonly pattern?: string;
}

export function linkedValue({ path, pattern }: Link, output: CallOutput): string | undefined {
  let value = pattern === undefined ? valueAt(output.data ?? parseData(output.output), path) : undefined;
  if (pattern !== undefined)
    problemsIn(() => {
      value = grabbed(output, { pattern: compilePattern(pattern) }).output;
    });
  return value === undefined ? undefined : textOf(value);
}

/** The values of an output that `isWanted`. A text gives at most one, since a step has one `grab`. */
export function linksIn(
  output: CallOutput,
  isWanted: (value: string, path: JsonPath) => boolean,
  shortest: number = SHORTEST,
): Link[] {
  const data = output.data ?? parseData(output.output);
  const inData =
    isObject(data) || isList(data) ? idsIn(data, "", shortest).filter(([path, value]) => isWanted(value, path)) : [];
  if (inData.length > 0) return inData.map(([path, value]) => ({ value, path }));
  const text = output.text.slice(0, 20_000);
  const link = text
    .matchAll(ID_IN_TEXT)
    .filter(([value]) => value.length >= shortest && isWanted(value, []))
    .map(({ 0: value, index }): Link => {
      const label = LABEL_BEFORE.exec(text.slice(Math.max(0, index - 20), index))?.[0] ?? "";
      return { value, path: [], pattern: String.raw`${quotePattern(label)}([\w-]{${shortest},})` };
    })
    .find((each) => linkedValue(each, output) === each.value);
  return link ? [link] : [];
}

/** A copy with other texts in place of these, also inside longer ones. */
export function replaced<T extends Json>(value: T, texts: ReadonlyMap<string, string>): T {
  if (texts.size === 0) return value;
  const longestFirst = [...texts.keys()].sort((a, b) => b.length - a.length);
  const any = new RegExp(longestFirst.map(RegExp.escape).join("|"), "g");
  const change = (part: Json): Json => {
    if (isList(part)) return part.map(change);
    if (isObject(part)) return Object.fromEntries(Object.entries(part).map(([key, item]) => [key, change(item)]));
    if (typeof part === "string") return part.replace(any, (old) => texts.get(old) as string);
    const other = texts.get(textOf(part));
    return other === undefined ? part : (parseData(other) ?? other);
  };
  return change(value) as T;
}
