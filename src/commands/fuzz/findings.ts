import {
  isList,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  member,
  sameJson,
  sortedJson,
} from "../../base/json.ts";
import { percentDecoded } from "../../base/secrets/credentials.ts";
import type { GeneratedCall } from "../../language/schema/generate/calls.ts";
import { isSameAt, valueAt } from "../../language/schema/generate/paths.ts";
import { differences } from "../../steps/checks/json-match.ts";
import type { Symptom } from "../../steps/checks/symptom.ts";
import { sequenceOf, type Trial } from "./trial.ts";

function repeatsItem(list: readonly Json[]): boolean {
  return new Set(list.map(sortedJson)).size < list.length;
}

/** Whether a value has all that a shrunk one has: it is as large, as long, or holds the same odd part. */
function goesAsFar(value: Json | undefined, least: Json | undefined): boolean {
  if (typeof least === "number" && typeof value === "number" && least !== 0)
    return Number.isInteger(least) ? value / least >= 1 : !Number.isInteger(value);
  if (typeof least === "string" && typeof value === "string" && least !== "")
    return /^a+$/.test(least) ? value.length >= least.length : value.includes(least);
  if (isList(least) && isList(value) && least.length === 2 && repeatsItem(least)) return repeatsItem(value);
  if (isList(least) && isList(value) && least.length > 0)
    return value.length >= least.length && value.some((item) => goesAsFar(item, least[0]));
  if (isObject(least) && isObject(value) && Object.keys(least).length > 0)
    return Object.entries(least).every(([key, field]) => goesAsFar(member(value, key), field));
  return differences(value, least).length === 0;
}

/** A guess at which calls set a fault off. It spares the search further hangs, and tells apart faults that say nothing. */
class Trigger {
  #isExact = false;
  /** Calls that it matched, and that were answered after all. */
  #isRefuted = false;

  /** `paths` are the places of the shrunk `args` that had to differ from a call that works. */
  constructor(
    private readonly args: JsonObject,
    readonly paths: readonly JsonPath[],
  ) {}

  matches(args: JsonObject): boolean {
    if (this.#isRefuted) return sameJson(args, this.args);
    return this.paths.every((path) =>
      this.#isExact ? isSameAt(args, this.args, path) : goesAsFar(valueAt(args, path), valueAt(this.args, path)),
    );
  }

  /** Takes a call that did not set the fault off, and narrows until it no longer matches. */
  ruleOut(args: JsonObject): void {
    this.#isExact ||= this.matches(args);
    this.#isRefuted ||= this.matches(args);
  }
}

/** A trigger is a guess, so this many calls that match it are sent all the same. */
const PROOFS = 2;
/** After this many more, the guesses have failed, and the arguments behind the fault are left as they started. */
const MOST_REPEATS: Partial<Record<Symptom["kind"], number>> = { hang: 6, crash: 20 };
/** A fault that did not repeat is looked into again, since another call may show it every time. */
const MOST_TRIES = 3;

/** A trial, with what its last call was made from. */
export type MadeTrial = Trial & Pick<GeneratedCall, "start" | "violation">;

/** A trial that went wrong. */
export interface Suspicion extends MadeTrial {
  readonly symptom: Symptom;
  /** The server answers, and dies only then. */
  readonly isLate?: boolean;
}

export interface ToolFinding extends Suspicion {
  readonly repeats: boolean;
  /** The places in the arguments that had to differ from the start. */
  readonly culprits: readonly JsonPath[];
}

interface Cause {
  finding: ToolFinding;
  readonly triggers: Trigger[];
  /** How often it has shown again. */
  seen: number;
}

const ESCAPE = /\\(?:u[\da-f]{4}|x[\da-f]{2}|[nrt])/gi;
/** A number counts only where it names a line. */
const WORD = /\p{L}+|(?<=\w:|line )\d+/gu;

/** Whether two messages differ only in what they repeat of their calls, be that encoded, cut short or in another case. */
function differInEchoes({ echo: left }: Symptom, { echo: right }: Symptom): boolean {
  if (!left || !right) return false;
  const plain = (text: string): string =>
    text
      .replace(/(?:%[\da-f]{2})+/gi, percentDecoded)
      .replace(ESCAPE, " ")
      .toUpperCase()
      .toLowerCase();
  // A word that only one call has sent may stand in both messages, so it is taken out of both.
  const sent = plain([...left.sent, ...right.sent].join("\n"));
  const [ours, theirs] = [left, right].map(({ said }) =>
    (plain(said).match(WORD) ?? []).filter((word) => !sent.includes(word)).join(" "),
  );
  return ours === theirs;
}

export function isSameFault(left: Symptom, right: Symptom): boolean {
  return left.kind === right.kind && (left.cause === right.cause || differInEchoes(left, right));
}

/** The items of a list count as the list. */
function placesOf(paths: readonly JsonPath[]): string[] {
  return paths.map((path) => JSON.stringify(path.filter((key) => typeof key === "string")));
}

/** An API's failures differ in the words that they bring out, but what is missing is one guard. */
function isAlike(known: Suspicion, other: Suspicion): boolean {
  return known.outage && other.outage
    ? known.symptom.kind === other.symptom.kind
    : isSameFault(known.symptom, other.symptom);
}

/** Whether it takes more than the arguments of one call. */
function isStaged(trial: Trial): boolean {
  return trial.outage !== undefined || sequenceOf(trial).length > 0;
}

/** Whether a trial has the outage, and calls the tools, that a known fault needs. */
function hasAllOf(trial: Trial, known: Trial): boolean {
  const isCalled = ({ tool, isTogether }: Trial["first"][number]): boolean =>
    trial.first.some((call) => call.tool === tool && (call.isTogether || !isTogether));
  return !known.outage === !trial.outage && sequenceOf(known).every(isCalled);
}

/** Two faults with a vague symptom are told apart by what sets them off. */
function isSameCause(known: ToolFinding, other: ToolFinding): boolean {
  if (!isAlike(known, other)) return false;
  if (!other.symptom.isVague || !known.repeats || !other.repeats) return true;
  if (isStaged(known) || isStaged(other)) return isStaged(known) && hasAllOf(other, known);
  const [ours, theirs] = [placesOf(known.culprits), placesOf(other.culprits)];
  return ours.every((place) => theirs.includes(place)) || theirs.every((place) => ours.includes(place));
}

function isExplainedBy({ finding, triggers, seen }: Cause, suspicion: Suspicion): boolean {
  if (!isAlike(finding, suspicion)) return false;
  if (!finding.repeats) return seen >= MOST_TRIES;
  if (!suspicion.symptom.isVague) return true;
  return isStaged(finding) ? hasAllOf(suspicion, finding) : triggers.some((trigger) => trigger.matches(suspicion.args));
}

/** One tool's findings, one for each cause. */
export class Findings {
  readonly #causes: Cause[] = [];
  readonly #sound: JsonObject[] = [];
  readonly #dismissed: Suspicion[] = [];

  get all(): ToolFinding[] {
    return this.#causes.map(({ finding }) => finding);
  }

  /** Takes a call that went well. */
  noteSound(args: JsonObject): void {
    this.#sound.push(args);
    for (const { triggers } of this.#causes) for (const trigger of triggers) trigger.ruleOut(args);
  }

  /** Whether it is plainly a known fault again, which then counts toward that, or one that has often come to nothing. */
  absorb(suspicion: Suspicion): boolean {
    const known = this.#causes.find((cause) => isExplainedBy(cause, suspicion));
    if (known) known.seen++;
    const isInVain = (other: Suspicion): boolean =>
      isAlike(other, suspicion) && isStaged(other) === isStaged(suspicion);
    return known !== undefined || this.#dismissed.filter(isInVain).length >= MOST_TRIES;
  }

  /** Takes a suspicion that a new server has not borne out. */
  dismiss(suspicion: Suspicion): void {
    this.#dismissed.push(suspicion);
  }

  explains(suspicion: Suspicion): boolean {
    return this.#causes.some((cause) => isExplainedBy(cause, suspicion));
  }

  hasConfirmed(finding: ToolFinding): boolean {
    return this.all.some((known) => known.repeats && isSameCause(known, finding));
  }

  add(finding: ToolFinding): void {
    let cause = this.#causes.find((known) => isSameCause(known.finding, finding));
    if (cause) cause.seen++;
    else {
      cause = { finding, triggers: [], seen: 0 };
      this.#causes.push(cause);
    }
    if (!finding.repeats) return;
    if (!cause.finding.repeats) cause.finding = finding;
    if (isStaged(finding)) return;
    const trigger = new Trigger(finding.args, finding.culprits);
    for (const sound of this.#sound) trigger.ruleOut(sound);
    cause.triggers.push(trigger);
  }

  /** Whether a call would most likely only cost another restart. With its start, all that it has changed is judged too. */
  isSpared(args: JsonObject, start: JsonObject = args): boolean {
    return this.#causes.some(({ finding: { symptom, isLate }, triggers, seen }) => {
      const most = MOST_REPEATS[symptom.kind];
      const isLikely = (trigger: Trigger): boolean =>
        ((isLate || seen >= PROOFS) && trigger.matches(args)) ||
        (seen >= Number(most) && trigger.paths.every((path) => !isSameAt(args, start, path)));
      return most !== undefined && triggers.some((trigger) => trigger.paths.length > 0 && isLikely(trigger));
    });
  }
}
