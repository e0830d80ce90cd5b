import { isObject, type Json, textOf, tryParseJson } from "../../base/json.ts";
import { type Problem, ProblemError } from "../../base/problem.ts";
import { counted } from "../../base/words.ts";
import { formatPath } from "../../language/query/json-path.ts";
import { notJsonProblem, typedOutput } from "../../language/template/formula.ts";
import type { Scope } from "../../language/template/scope.ts";
import { bindValue, type ValueTemplate } from "../../language/template/value.ts";
import { described } from "../../language/yaml/readers.ts";
import { type CallOutput, innerJsonHint, otherValuesOf, wrappedTextHint } from "./call-output.ts";
import { outputCheck, writtenJson } from "./check.ts";
import { type Difference, isWrong, JsonMatcher } from "./json-match.ts";
import { formatTolerance } from "./tolerance.ts";
import { isWantedFields, isWantedList, shownWanted, type Wanted, wantedOf } from "./wanted.ts";

const MOST_DIFFERENCES = 20;

const isContainer = (value: Wanted | undefined): boolean =>
  value !== undefined && (isWantedList(value) || isWantedFields(value));

function itemsProblem(where: string, wanted: readonly Wanted[], found: readonly Json[]): Problem {
  const lines = (items: readonly Json[]): string | undefined =>
    items.map((item) => JSON.stringify(item)).join("\n") || undefined;
  const sides = [
    ...(wanted.length > 0 ? [`has no partner for ${counted(wanted.length, "expected item")}`] : []),
    ...(found.length > 0 ? [`has ${counted(found.length, "item")} left over`] : []),
  ];
  return {
    message: `${where} ${sides.join(", and ")}`,
    expected: lines(wanted.map(shownWanted)),
    actual: lines(found),
  };
}

function problemFor(difference: Difference, { leniency }: CallOutput): Problem {
  const where = difference.path.length === 0 ? "the output" : `${formatPath(difference.path)} in the output`;
  if (difference.kind === "items") return itemsProblem(where, difference.wanted, difference.found);
  const { wanted = null, found } = difference;
  let expected = isWantedList(wanted) ? `a list of ${counted(wanted.length, "item")}` : "an object";
  if (!isContainer(wanted)) expected = JSON.stringify(wanted);
  if (leniency?.tolerance && /^-?\d/.test(expected)) expected += ` ± ${formatTolerance(leniency.tolerance)}`;
  if (found === undefined) return { message: `${where} is missing`, expected };
  const holdsJson = isContainer(wanted) && typeof found === "string" && isContainer(tryParseJson(found));
  const hint = holdsJson ? "that is a string with JSON in it; a rule can look inside with json()" : undefined;
  return { message: `${where} is not the expected value`, expected, actual: JSON.stringify(found), hint };
}

/** How much of what is wanted at the top a value lacks. One of another kind altogether lacks most. */
function misfitOf(differences: readonly Difference[]): number {
  return differences.some(({ path }) => path.length === 0)
    ? Number.POSITIVE_INFINITY
    : differences.filter(({ path }) => path.length === 1).length;
}

/** The output comes first. The result's other values are tried only while those before merely lack what is wanted. */
function judge(wanted: Wanted, call: CallOutput): Problem[] {
  const differencesIn = (value: Json): Difference[] =>
    new JsonMatcher({ ...call.leniency, roots: [value, call.grabbedFrom ?? null] }).differences(wanted, value);
  const output = typedOutput(call);
  if (isContainer(wanted) && call.data === undefined && output === call.output && !call.fallback)
    return [notJsonProblem(call)];
  let differences = differencesIn(output);
  let judged = call.output;
  // Looking for the other values would spell the whole output.
  if (differences.length === 0) return [];
  for (const other of otherValuesOf(call)) {
    if (differences.length === 0 || differences.some(isWrong)) break;
    const theirs = differencesIn(other);
    if (theirs.length === 0 || theirs.some(isWrong) || misfitOf(theirs) < misfitOf(differences))
      [differences, judged] = [theirs, textOf(other)];
  }
  const problems = differences.slice(0, MOST_DIFFERENCES).map((difference) => problemFor(difference, call));
  const [first] = problems;
  if (!first || differences.some(isWrong)) return problems;
  const isShown = problems.some(({ actual }) => actual !== undefined);
  const hint = first.hint ?? (judged === call.output ? (wrappedTextHint(call) ?? innerJsonHint(output)) : undefined);
  return problems.with(0, { ...first, facts: isShown ? undefined : [["output", judged]], hint });
}

/** JSON that one placeholder gives as the whole of the check means that JSON. */
function expectation(value: ValueTemplate, scope: Scope): Wanted {
  const binding = bindValue(value, scope);
  const spelled = typeof binding.value === "string" ? tryParseJson(binding.value) : binding.value;
  if (binding.value === "" || (isObject(spelled) && Object.keys(spelled).length === 0))
    throw new ProblemError({
      message: "json is empty, so it checks nothing",
      hint: "to assert an empty object, use equals",
    });
  const isSpelled = value.kind === "text" && isContainer(spelled) && !binding.parts;
  return isSpelled ? (spelled as Json) : wantedOf(value, scope);
}

export const json = outputCheck({
  value: described(
    "The output holds these values. Objects may have more fields; arrays match in length and order.",
    writtenJson,
  ),
  provesContent: true,
  skipsBlankParts: true,
  actual: typedOutput,
  resolve(value, scope) {
    const wanted = expectation(value, scope);
    return { judge: (call) => judge(wanted, call) };
  },
});
