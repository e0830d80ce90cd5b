import { posix } from "node:path";
import { isList, textOf, tryParseJson } from "../../base/json.ts";
import { type Problem, ProblemError } from "../../base/problem.ts";
import { listed } from "../../base/words.ts";
import { isBlankCell, type Scope } from "../../language/template/scope.ts";
import { leavesOf, type ValueTemplate } from "../../language/template/value.ts";
import { described, mapped, oneOrMany, type Reader } from "../../language/yaml/readers.ts";
import { textValue } from "../../language/yaml/template-readers.ts";
import { outputCheck, shownLines } from "./check.ts";

const MOST_NAMED = 3;

export const paths: Reader<ValueTemplate> = mapped(oneOrMany(textValue), (items) => ({ kind: "list", items }));

/** A placeholder gives one path, or a list of them. A blank cell gives none. */
export function wantedPaths(value: ValueTemplate, scope: Scope): string[] {
  const workspace = `${scope.source.builtins("workspace")?.value}/`;
  return leavesOf(value).flatMap((template) => {
    const binding = template.bind(scope);
    if (!binding || isBlankCell(binding)) return [];
    const spelled = template.isLiteral ? undefined : tryParseJson(textOf(binding.value));
    return (isList(spelled) ? spelled : [binding.value]).map(textOf).map((path) => {
      if (path.trim() === "") throw new ProblemError({ message: "changes has an empty path", hint: "[] means none" });
      return posix.normalize(path.startsWith(workspace) ? path.slice(workspace.length) : path).replace(/(?<=.)\/$/, "");
    });
  });
}

export function someOf(all: readonly string[]): string {
  return listed(all.length > MOST_NAMED + 1 ? [...all.slice(0, MOST_NAMED), `${all.length - MOST_NAMED} more`] : all);
}

function judge(wanted: readonly string[], changed: readonly string[]): Problem[] {
  const exact = new Set(changed);
  // A file's own name may look like a glob.
  const found = wanted.map((path) => {
    const glob = new Bun.Glob(path.replace(/^!/, "\\!"));
    return exact.has(path) ? [path] : changed.filter((each) => glob.match(each));
  });
  const expected = new Set(found.flat());
  const [missing, surplus] = [
    wanted.filter((_, at) => !found[at]?.length),
    changed.filter((each) => !expected.has(each)),
  ];
  const clauses = [
    ...(missing.length > 0 ? [`${someOf(missing)} did not change`] : []),
    ...(surplus.length > 0 ? [`${someOf(surplus)} changed unexpectedly`] : []),
  ];
  if (clauses.length === 0) return [];
  const lines = (all: readonly string[]): string => (all.length > 0 ? shownLines(all, String) : "(none)");
  return [{ message: `in the workspace, ${clauses.join(", and ")}`, expected: lines(wanted), actual: lines(changed) }];
}

export const changes = outputCheck({
  value: described(
    "Exactly these paths or globs of the workspace were made, changed or removed. [] means none.",
    paths,
  ),
  provesContent: false,
  ignoresOutput: true,
  skipsBlankParts: true,
  actual: (call) => call.changes ?? [],
  resolve(value, scope) {
    const wanted = wantedPaths(value, scope);
    return { judge: (call) => judge(wanted, call.changes ?? []) };
  },
});
