import { isList, isObject, type Json, type JsonPath, member, sameJson, textOf, tryParseJson } from "../model/json.ts";
import { type Problem, ProblemError } from "../model/problem.ts";
import { counted } from "../model/words.ts";
import { parseData } from "../query/data.ts";
import { formatPath } from "../query/json-path.ts";
import { readTyped } from "../template/cell-types.ts";
import { type Binding, isBlankCell, type Scope } from "../template/scope.ts";
import { bindValue, isAllBlank, type ValueTemplate } from "../template/value.ts";
import { described } from "../yaml/readers.ts";
import { type CallOutput, outputCheck } from "./check.ts";
import { writtenJson } from "./values.ts";

const MOST_DIFFERENCES = 20;

const literal = (value: Json): ValueTemplate => ({ kind: "literal", value });

function difference(path: JsonPath, expected: string, found: Json | undefined): Problem[] {
  const where = path.length === 0 ? "the output" : `${formatPath(path)} in the output`;
  if (found === undefined) return [{ message: `${where} is missing`, expected }];
  return [{ message: `${where} is not the expected value`, expected, actual: JSON.stringify(found) }];
}

/** Text from a cell is compared as the type that is found in its place. */
function asFound(binding: Binding, found: Json | undefined): Json {
  if (binding.exact) return binding.value;
  const typed = typeof found === "string" ? textOf(binding.value) : readTyped(binding);
  return typed === undefined ? binding.value : typed;
}

function opened(value: ValueTemplate): ValueTemplate {
  if (value.kind !== "literal") return value;
  if (isList(value.value)) return { kind: "list", items: value.value.map(literal) };
  if (!isObject(value.value)) return value;
  return { kind: "map", entries: Object.entries(value.value).map(([key, child]) => [key, literal(child)]) };
}

function differences(value: ValueTemplate, found: Json | undefined, path: JsonPath, scope: Scope): Problem[] {
  const wanted = opened(value);
  switch (wanted.kind) {
    case "literal":
      return found !== undefined && sameJson(wanted.value, found)
        ? []
        : difference(path, JSON.stringify(wanted.value), found);
    case "text": {
      const binding = wanted.template.bind(scope);
      return !binding || isBlankCell(binding) ? [] : differences(literal(asFound(binding, found)), found, path, scope);
    }
    case "list":
      if (!isList(found) || found.length !== wanted.items.length) {
        return difference(path, `a list of ${counted(wanted.items.length, "item")}`, found);
      }
      return wanted.items.flatMap((item, index) => differences(item, found[index], [...path, index], scope));
    case "map":
      if (isAllBlank(wanted, scope)) return [];
      if (!isObject(found)) return difference(path, "an object", found);
      return wanted.entries.flatMap(([key, child]) => differences(child, member(found, key), [...path, key], scope));
  }
}

/** JSON written as the whole text of the check means that JSON. */
function expectation(value: ValueTemplate, scope: Scope): ValueTemplate {
  const { value: filled } = bindValue(value, scope);
  const spelled = typeof filled === "string" ? tryParseJson(filled) : filled;

  if (filled === "" || (isObject(spelled) && Object.keys(spelled).length === 0)) {
    throw new ProblemError({
      message: "json is empty, so it checks nothing",
      hint: "to assert an empty object, use equals",
    });
  }
  return value.kind === "text" && (isObject(spelled) || isList(spelled)) ? literal(spelled) : value;
}

function judge(wanted: ValueTemplate, { output, fallback }: CallOutput, scope: Scope): Problem[] {
  const attempts = (fallback === undefined ? [output] : [output, fallback]).map((text) => {
    const data = parseData(text);
    return { data, problems: differences(wanted, data === undefined ? text : data, [], scope) };
  });
  if (attempts.some(({ problems }) => problems.length === 0)) return [];
  // The attempt that got furthest is the one that the user meant.
  const found = (problems: Problem[]): boolean => problems.some(({ actual }) => actual !== undefined);
  const best = attempts.find(({ data, problems }) => data !== undefined && found(problems)) ?? attempts[0];
  const problems = best?.problems.slice(0, MOST_DIFFERENCES) ?? [];
  return found(problems)
    ? problems
    : problems.map((problem, index) => (index === 0 ? { ...problem, facts: [["output", output]] } : problem));
}

export const json = outputCheck({
  value: described(
    "The output holds these values. Objects may have more fields; arrays match in length and order.",
    writtenJson,
  ),
  provesContent: true,
  resolve(value, scope) {
    const wanted = expectation(value, scope);
    return { judge: (call) => judge(wanted, call, scope) };
  },
});
