import { addNew } from "../../../base/collections.ts";
import {
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  sortedJson,
  textsIn,
  typeOf,
} from "../../../base/json.ts";
import { QueryError } from "../../query/error.ts";
import { compileWithFormats, type Schema, type Violation } from "../compile.ts";
import { SchemaNode } from "../schema-node.ts";
import { UNCHECKED, violationKey } from "../violations.ts";
import { formsOf, suggestedValues } from "./forms.ts";
import { isHarmless, leadsNowhere } from "./harmless.ts";
import { neighboursOf, scalarNeighbours } from "./neighbours.ts";
import { pairsFrom } from "./pairs.ts";
import { isSameAt, leavesOf, restored, valueAt } from "./paths.ts";
import { draw } from "./patterns.ts";
import { fieldsOf, plainOfForm, rootSlot, type Slot, slotIn } from "./plain.ts";
import { randomValue } from "./random.ts";
import { SizeBudget } from "./sizes.ts";
import { hostFormat } from "./texts.ts";

/** The limits hold for each start. A schema that holds itself has no end of boundaries. */
const MOST_BOUNDARIES = 2000;
const MOST_NEIGHBOURS = 20_000;
const DRAWS_PER_RUN = 20;

export interface GeneratedCall {
  readonly phase: "boundary" | "pair" | "invalid" | "random";
  readonly args: JsonObject;
  /** The arguments that the call was made from. */
  readonly start: JsonObject;
  /** The one way in which the call breaks the schema. */
  readonly violation?: Violation;
}

/** Makes the calls for one tool. The values are guesses, and Ajv decides which are valid. */
export class CallMaker {
  readonly root: Slot;
  /** Valid arguments to start from. Empty where none could be made. */
  readonly starts: readonly JsonObject[];
  /** The phases that `calls` has ended at a limit. */
  readonly cutShort = new Set<GeneratedCall["phase"]>();
  readonly #schema: Schema;
  readonly #given: Set<string>;
  readonly #budget: (times?: number) => SizeBudget;

  /** `kept` are held at their starting values. Throws a QueryError for a schema that cannot be used. */
  constructor(
    schema: Json,
    known: readonly JsonObject[] = [],
    private readonly kept: readonly JsonPath[] = [],
  ) {
    this.#schema = compileWithFormats(schema);
    this.root = rootSlot(SchemaNode.of(schema));
    this.#given = new Set([schema, ...known].flatMap(textsIn));
    const valid = known.filter(this.isValid);
    this.#budget = (times) => new SizeBudget(valid, times);
    this.starts = valid.length > 0 ? valid : this.#madeUpStarts();
  }

  readonly isValid = (args: JsonObject): boolean => this.violations(args).length === 0;
  readonly isGiven = (text: string): boolean => this.#given.has(text);

  /** Throws a QueryError where the schema cannot tell, since each further value could take as long to no avail. */
  violations(args: JsonObject): Violation[] {
    const found = this.#schema.violations(args);
    if (found[0]?.keyword === UNCHECKED) throw new QueryError(found[0].message);
    return found;
  }

  /** Whether a call's made-up texts are harmless, and the kept arguments are as in `start`. */
  maySend(args: JsonObject, start: JsonObject): boolean {
    const isSafe = ([path, value]: [JsonPath, Json]): boolean => {
      if (!path.every((key) => typeof key === "number" || this.isGiven(key) || isHarmless(key))) return false;
      if (typeof value !== "string" || this.isGiven(value)) return true;
      if (this.#namesHost(path)) return isHarmless(value) && leadsNowhere(value);
      const own = valueAt(start, path);
      const isLonger =
        typeof own === "string" && value.startsWith(own) && /^[\s\P{ASCII}]$/u.test(value.slice(own.length));
      return isHarmless(value) || (isLonger && !/:\/\/|@/.test(own));
    };
    return this.kept.every((path) => isSameAt(args, start, path)) && leavesOf(args).every(isSafe);
  }

  /** Boundaries, pairs, invalid calls and `runs` random ones, in that order and each once. */
  *calls(runs: number, seed: number): Generator<GeneratedCall> {
    const seen = new Set<number | bigint>();
    const isNew = (args: JsonObject, start: JsonObject): boolean =>
      addNew(seen, Bun.hash(sortedJson(args))) && this.maySend(args, start);
    const invalid = new Map<string, GeneratedCall>();
    for (const start of this.starts) {
      seen.add(Bun.hash(sortedJson(start)));
      yield { phase: "boundary", args: start, start };
    }
    for (const start of this.starts) {
      for (const call of this.#neighbours(start, isNew)) {
        if (call.violation) invalid.getOrInsert(wayOf(call.violation, call.args), call);
        else yield call;
      }
    }
    for (const start of this.starts) {
      const fits = (args: JsonObject): boolean => this.isValid(args) && this.maySend(args, start);
      const [forPacking, forSending] = [this.#budget(), this.#budget()];
      for (const args of forSending.within(pairsFrom(this.root, start, fits, forPacking), (args) => args))
        if (this.isValid(args) && isNew(args, start)) yield { phase: "pair", args, start };
      if (forPacking.isSpent || forSending.isSpent) this.cutShort.add("pair");
    }
    yield* invalid.values().take(MOST_BOUNDARIES);
    const budget = this.#budget(Math.max(1, runs / 100));
    yield* budget
      .within(this.#random(seed, runs * DRAWS_PER_RUN), ({ args }) => args)
      .filter(({ args, start }) => this.isValid(args) && isNew(args, start))
      .take(runs);
    if (budget.isSpent) this.cutShort.add("random");
  }

  /** The new calls that differ from `start` in one place, and break at most one rule. */
  *#neighbours(start: JsonObject, isNew: (args: JsonObject, start: JsonObject) => boolean): Generator<GeneratedCall> {
    const violations = (args: JsonObject): Violation[] => this.violations(args);
    /** Returns whether it got through them all, with `share` of a phase's limits. */
    function* among(all: Iterable<JsonObject>, budget: SizeBudget, share: number): Generator<GeneratedCall, boolean> {
      let [looked, valid] = [0, 0];
      for (const args of budget.within(all, (each) => each)) {
        if (looked++ >= MOST_NEIGHBOURS * share || valid >= MOST_BOUNDARIES * share) return false;
        if (!isNew(args, start)) continue;
        const [violation, second] = violations(args);
        if (!violation) valid++;
        if (!second) yield { phase: violation ? "invalid" : "boundary", args, start, violation };
      }
      return !budget.isSpent;
    }
    if (yield* among(neighboursOf(this.root, start), this.#budget(), 1)) return;
    this.cutShort.add("boundary");
    // Large or many arguments must not cost those after them their turn.
    const fields = scalarNeighbours(this.root, start);
    for (const own of fields) yield* among(own, this.#budget(1 / fields.length), 1 / fields.length);
  }

  /** The starts take turns. Each is drawn from apart, since the values of one may not go with those of another. */
  *#random(seed: number, count: number): Generator<GeneratedCall> {
    const streams = this.starts.map((start, index) => ({
      start,
      values: draw(randomValue(this.root, [start]), seed + index, count),
    }));
    for (let drawn = 0; drawn < count; drawn += Math.max(1, streams.length)) {
      for (const { start, values } of streams) {
        const { value } = values.next();
        if (isObject(value)) yield { phase: "random", args: restored(value, start, this.kept), start };
      }
    }
  }

  #namesHost(path: JsonPath): boolean {
    const node = path.reduce(
      (outer, key) => outer.child(typeof key === "number" ? Math.min(key, 16) : key),
      this.root.node,
    );
    return hostFormat(node, path.findLast((key) => typeof key === "string") ?? "") !== undefined;
  }

  /** A start from the schema's examples and defaults, with ordinary values for the rest. */
  #madeUpStarts(): JsonObject[] {
    const { root } = this;
    const plain = formsOf(root.node).flatMap((form) => {
      const least = plainOfForm(form, root);
      const suggested = fieldsOf(form).flatMap((name) =>
        suggestedValues(slotIn(form, root, name).node)
          .slice(0, 1)
          .map((value) => [name, value] as const),
      );
      return isObject(least) ? [{ ...Object.fromEntries(suggested), ...least }, least] : [];
    });
    const isUsable = (args: Json): args is JsonObject =>
      isObject(args) && this.isValid(args) && this.maySend(args, args);
    const found =
      [...suggestedValues(root.node), ...plain].find(isUsable) ??
      this.#budget()
        .within(draw(randomValue(root, []), 1, 500), (args) => args)
        .find(isUsable);
    return found ? [found] : [];
  }
}

/** A wrong type is tried with each other type, and any other rule is broken once. */
function wayOf(violation: Violation, args: JsonObject): string {
  const value = valueAt(args, violation.path);
  return `${violationKey(violation)} ${value === undefined ? "" : typeOf(value)} ${value === ""}`;
}
