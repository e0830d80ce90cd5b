import { ProblemError } from "../../base/problem.ts";
import { choiceOf, described } from "../../language/yaml/readers.ts";
import { setting } from "../../language/yaml/template-readers.ts";
import type { Conduct } from "./call-output.ts";
import { paths, wantedPaths } from "./changes.ts";
import { outputCheck } from "./check.ts";
import { CONDUCT_KINDS, type ConductKind, conductSymptoms } from "./conduct.ts";
import { asTruth } from "./errors.ts";

export const FREE_OF = "free_of";

/** What the check lacks in order to be able to fail. */
function lackOf(kind: ConductKind, { tool, exchanges, changes }: Partial<Conduct> = {}): string | undefined {
  if (!tool) return "a step that calls a listed tool";
  if (kind === "false-hint") return exchanges || changes ? undefined : "a workspace or a fake API";
  if (kind === "partial-write") return changes ? undefined : "a workspace without services";
  return exchanges ? undefined : "a fake API";
}

export const freeOf = outputCheck({
  value: described(
    "The call shows no finding of this kind, as refrain fuzz judges it: bad-request, hides-failure, false-hint or partial-write.",
    setting((text) => (text.trim() === "" ? undefined : choiceOf(FREE_OF, CONDUCT_KINDS, text.trim()))),
  ),
  options: {
    may_change: described("Paths or globs of the workspace that change anyway.", paths),
    is_repeat: described(
      "The same call came just before, so an idempotent tool must change nothing.",
      setting(asTruth("is_repeat")),
    ),
  },
  provesContent: false,
  ignoresOutput: true,
  mayReject: true,
  resolve(value, scope, options) {
    const kind = value.resolve(scope) as ConductKind;
    const mayChange = options.may_change && wantedPaths(options.may_change, scope);
    const isRepeat = options.is_repeat?.resolve(scope);
    return {
      judge(call) {
        const lack = lackOf(kind, call.conduct);
        if (lack) throw new ProblemError({ message: `${FREE_OF}: ${kind} needs ${lack}` });
        const symptoms = conductSymptoms(call, { mayChange, isRepeat });
        return symptoms.filter((symptom) => symptom.kind === kind).map(({ problem }) => problem);
      },
    };
  },
});
