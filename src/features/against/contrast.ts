import type { CallOutput } from "../../check/call-output.ts";
import type { RawEvidence } from "../../model/evidence.ts";
import type { Problem } from "../../model/problem.ts";
import type { Secrets } from "../../model/secrets.ts";
import type { StepContext } from "../../run/hooks.ts";
import type { Performed } from "../../run/step/output.ts";
import { drift, firstDifferingPath, sameOutput } from "../../snapshot/drift.ts";
import { applyMasks, isAllMasked, whyUnmasked } from "../../snapshot/masks.ts";
import { noiseOf } from "../../snapshot/noise/noise.ts";
import type { Remedy } from "../../snapshot/noise/remedy.ts";
import { normalise } from "../../snapshot/normalise.ts";
import { storedForm } from "../../snapshot/output.ts";

/** The output that one of the servers gave to a step. */
export interface ServerReply {
  readonly performed: Performed;
  readonly context: StepContext;
  /** A reference's, for `--artifacts`. */
  readonly evidence?: RawEvidence;
}

export interface Contrast {
  readonly difference?: Problem;
  /** False where all of the output is noise, or is masked. */
  readonly isCompared: boolean;
  readonly isMasked?: boolean;
  readonly remedies: readonly Remedy[];
  /** The difference is in numbers alone, in which two copies may have agreed by chance. */
  readonly mayBeNoise?: boolean;
}

/** Tells apart, within one run, the secrets that are not a row's own. */
const secretNumbers = new WeakMap<Secrets, Map<string, number>>();

function kindOf({ performed }: ServerReply): string {
  const { refusal, code, isError } = performed.output as CallOutput;
  if (refusal) return `HTTP ${refusal.status}`;
  if (code !== undefined) return `error ${code}`;
  return isError ? "a tool error" : "a result";
}

/** A reply as a baseline would hold it. */
function textOf({ performed, context }: ServerReply): string {
  const numbers = secretNumbers.getOrInsertComputed(context.run.secrets, () => new Map());
  const numbered = (spelling: string): string => String(numbers.getOrInsert(spelling, numbers.size + 1));
  return applyMasks(normalise(storedForm(performed), context, numbered), performed.resolved.modifiers.masks);
}

function differenceOf(own: ServerReply, reference: ServerReply, before: string, after: string): Problem | undefined {
  const { modifiers } = own.performed.resolved;
  const output = own.performed.output as CallOutput;
  const isSameKind = kindOf(own) === kindOf(reference);
  const isSame = sameOutput(before, after, modifiers);
  if (isSameKind && isSame) return undefined;
  // The path sets one difference apart from another among the causes of a run's failures.
  const path = isSameKind && firstDifferingPath(before, after, modifiers);
  return {
    message: isSameKind
      ? `the ${output.isError ? "error" : "output"} differs from the reference's${path ? ` at ${path}` : ""}`
      : `the answer differs from the reference's: ${kindOf(own)} in place of ${kindOf(reference)}`,
    diff: isSame ? undefined : drift(before, after, modifiers),
    hint: isSameKind
      ? modifiers.masks.map((mask) => whyUnmasked(mask, output.output, output.blocks)).find(Boolean)
      : undefined,
    evidence: reference.evidence,
    isDifference: true,
  };
}

const withoutNumbers = (text: string): string => text.replace(/\d+(?:\.\d+)?/g, "0");

function compared(
  own: ServerReply,
  reference: ServerReply,
  before: string,
  after: string,
): Pick<Contrast, "difference" | "mayBeNoise"> {
  const difference = differenceOf(own, reference, before, after);
  const mayBeNoise =
    difference &&
    kindOf(own) === kindOf(reference) &&
    sameOutput(withoutNumbers(before), withoutNumbers(after), own.performed.resolved.modifiers);
  return { difference, mayBeNoise };
}

/** Holds a reply to the reference's, leaving aside whatever a second copy of the reference gave differently. */
export function contrast(own: ServerReply, first: ServerReply, second?: ServerReply): Contrast {
  const { modifiers } = own.performed.resolved;
  const [before, after, again] = [textOf(first), textOf(own), second && textOf(second)];
  if (second && kindOf(second) !== kindOf(first)) return { isCompared: false, remedies: [] };
  if (again === undefined || sameOutput(before, again, modifiers)) {
    const found = compared(own, first, before, after);
    const isMasked = modifiers.masks.length > 0 && !found.difference && isAllMasked(after);
    return { ...found, isCompared: !isMasked, isMasked, remedies: [] };
  }
  const { hasStablePart, remedies, removeFrom } = noiseOf(before, again, modifiers.tolerance);
  const isUnordered = ({ key, value }: Remedy): boolean =>
    key === "unordered" &&
    (modifiers.unordered === true || modifiers.unordered?.some(({ path }) => path === value) === true);
  // Even where all is noise, an error in place of a result, or a missing field, is a difference.
  const { difference, mayBeNoise } = compared(own, first, before, removeFrom(after));
  if (!hasStablePart) return { difference, isCompared: difference !== undefined, remedies: [] };
  return { difference, mayBeNoise, isCompared: true, remedies: remedies.filter((remedy) => !isUnordered(remedy)) };
}
