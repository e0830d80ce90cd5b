import type { Panel } from "../../base/event.ts";
import type { RawEvidence } from "../../base/evidence.ts";
import { formatPlace, lineOf, type Problem } from "../../base/problem.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { quoted } from "../../language/yaml/scalars.ts";
import type { ActionStep } from "../../rondo/plan.ts";
import type { Run } from "../../run/context.ts";
import type { StepContext } from "../../run/hooks.ts";
import type { Performed } from "../../run/step/output.ts";
import type { CallOutput } from "../../steps/checks/call-output.ts";
import { drift, firstDifferingPath, sameOutput } from "../snapshots/drift.ts";
import { applyMasks, isAllMasked, whyUnmasked } from "../snapshots/masks.ts";
import { normalise } from "../snapshots/normalise.ts";
import { storedForm } from "../snapshots/output.ts";
import { requestDrift, storedRequests } from "../snapshots/requests.ts";
import { noiseOf } from "./noise/noise.ts";
import { type Remedy, remedyId } from "./noise/remedy.ts";

/** The output that one of the servers gave to a step. */
export interface ServerReply {
  readonly performed: Performed;
  readonly context: StepContext;
  /** A reference's, for `--artifacts`. */
  readonly evidence?: RawEvidence;
}

interface Contrast {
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
  const { httpError, code, isError } = performed.output as CallOutput;
  if (httpError) return `HTTP ${httpError.status}`;
  if (code !== undefined) return `error ${code}`;
  return isError ? "a tool error" : "a result";
}

/** A reply as a baseline would hold it. */
function textOf({ performed, context }: ServerReply): string {
  return applyMasks(normalised(storedForm(performed), context), performed.resolved.modifiers.masks);
}

function normalised(text: string, context: StepContext): string {
  const numbers = secretNumbers.getOrInsertComputed(context.run.secrets, () => new Map());
  return normalise(text, context, (spelling) => String(numbers.getOrInsert(spelling, numbers.size + 1)));
}

/** For the requests of the server and of each copy of the reference. What differs between the copies is noise here too. */
export function differenceOfRequests(
  what: string,
  [sent, before, again]: readonly (string | undefined)[],
): Problem | undefined {
  if (sent === undefined || before === undefined) return undefined;
  const after = again === undefined || again === before ? sent : noiseOf(before, again).removeFrom(sent);
  if (sameOutput(before, after, {})) return undefined;
  return {
    message: `the ${what} differ from the reference's`,
    diff: requestDrift(before, after),
    hint: "list what changes on every call under the API's ignore",
    isDifference: true,
  };
}

function requestDifference(own: ServerReply, first: ServerReply, second?: ServerReply): Problem | undefined {
  const textsOf = (mayHoldNoise: boolean): (string | undefined)[] =>
    [own, first, second].map(
      (reply) =>
        reply &&
        storedRequests(reply.performed, reply.context, (text) => normalised(text, reply.context), mayHoldNoise),
    );
  const sorted = textsOf(false);
  const isSteady = sorted[2] === undefined || sorted[1] === sorted[2];
  const difference = differenceOfRequests("requests", isSteady ? sorted : textsOf(true));
  return difference && { ...difference, evidence: first.evidence };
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
  const ofOutputs = contrastOutputs(own, first, second);
  const difference = own.performed.traffic && requestDifference(own, first, second);
  // A changed request is most likely why the output has changed too.
  return difference ? { ...ofOutputs, difference, isCompared: true, isMasked: false } : ofOutputs;
}

function contrastOutputs(own: ServerReply, first: ServerReply, second?: ServerReply): Contrast {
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

/** Patterns take words from the text, and so may differ in every row. */
const MOST_REMEDIES = 20;

const ONLY_SHARED_ERRORS: Problem = {
  message: "every call that was compared got the same error from both servers, so nothing was checked",
  hint: "check the arguments and what the servers need; if the error is the point, expect it with is_error",
};

class StepNoise {
  readonly remedies = new Map<string, Remedy>();
  hasUncompared = false;

  constructor(
    readonly at: string,
    readonly name: string,
  ) {}

  valuesOf(key: Remedy["key"]): string[] {
    return [...this.remedies.values()].filter((remedy) => remedy.key === key).map(({ value }) => value);
  }

  /** Each as it would be written in the step. */
  lines(): string[] {
    const written = (key: Remedy["key"]): string[] => {
      const values = this.valuesOf(key).map((value) =>
        /^[a-z_](?:[\w.#-]*\w)?$/i.test(value) ? value : quoted(value),
      );
      return values.length > 0 ? [`${key}: [${values.join(", ")}]`] : [];
    };
    return [
      ...written("mask"),
      ...written("unordered"),
      ...this.valuesOf("none").map((reason) => `none: ${reason}`),
      ...(this.hasUncompared ? ["none: a whole output was noise, and was not compared"] : []),
    ];
  }
}

/** What the calls of a run under `--against` have come to. */
export class Comparisons {
  readonly #noise = new Map<string, StepNoise>();

  constructor(private readonly emit: Run["emit"]) {}

  /** Both servers have given an error that the step did not expect. */
  addSharedError(): void {
    this.emit({ type: "unchecked", why: ONLY_SHARED_ERRORS });
  }

  add(step: ActionStep, { isCompared, isMasked, remedies }: Contrast): void {
    if (isMasked || (isCompared && remedies.length === 0)) return;
    const at = formatPlace(lineOf(step.at));
    const noise = this.#noise.getOrInsertComputed(formatPlace(step.at), () => new StepNoise(at, step.name.source));
    noise.hasUncompared ||= !isCompared;
    for (const remedy of remedies)
      if (noise.remedies.size < MOST_REMEDIES) noise.remedies.set(remedyId(remedy), remedy);
  }

  /** Tells the run what was ignored. */
  report(): void {
    if (this.#noise.size > 0) this.emit({ type: "panel", panel: this.#panel() });
  }

  #panel(): Panel {
    const steps = [...this.#noise.values()];
    return {
      key: "noise",
      title: "Ignored as noise",
      head: ["step", "at", "the key that would do the same"],
      rows: steps.flatMap((step) => step.lines().map((line) => ({ cells: [step.name, step.at, line] }))),
      data: steps.map((step) => ({
        step: step.name,
        at: step.at,
        mask: step.valuesOf("mask"),
        unordered: step.valuesOf("unordered"),
        not_compared: step.hasUncompared,
      })),
    };
  }
}
