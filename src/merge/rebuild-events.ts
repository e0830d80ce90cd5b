import type { Result } from "tap-parser";
import type * as z from "zod/mini";
import type { RunEvent, Summary } from "../model/event.ts";
import { type Json, member, tryParseJson } from "../model/json.ts";
import { type CaseResult, noCases, type RowValues, type Status, type StepResult, type Suite } from "../model/result.ts";
import { playsText } from "../report/outcome.ts";
import { NO_CALL, TICKS_PER_MS } from "../report/tap/step-log.ts";
import { FORMAT_VERSION, rowKey } from "../report/tap/syntax.ts";
import { BLOCK, COMMENTS, type StepEntry } from "./tap-schemas.ts";

/** Says what is wrong with a stream; whoever reads the file adds the place. */
export class TapDamage extends Error {
  constructor(
    message: string,
    readonly hint = "it must be exactly as Refrain wrote it, with no other output mixed in",
  ) {
    super(message);
  }
}

function checked<T>(schema: z.ZodMiniType<T>, value: unknown, what: string): T {
  const { success, data } = schema.safeParse(value);
  if (!success) throw new TapDamage(`${what} is damaged`);
  return data;
}

function retimed(steps: readonly StepResult[], ticks: readonly number[]): StepResult[] {
  if (ticks.length !== 2 * steps.length) throw new TapDamage("the steps comment is damaged");
  return steps.map((step, index) => {
    const [duration = 0, call = NO_CALL] = [ticks[2 * index], ticks[2 * index + 1]];
    return { ...step, durationMs: duration / TICKS_PER_MS, callMs: call === NO_CALL ? undefined : call / TICKS_PER_MS };
  });
}

/** Turns the tests and comments of one stream back into the events that they were written from. */
export class EventBuilder {
  /** What the `end` comment says. The summary is not among the events, as it counts only once the plan bears it out. */
  summary?: Summary;
  readonly counts: Record<Status, number> = noCases();
  readonly #ready: RunEvent[] = [];
  /** Cases whose steps have yet to come, and what stands between them. */
  readonly #held: RunEvent[] = [];
  #previousSteps: readonly StepResult[] = [];
  #suite?: Suite;
  #keys: readonly string[] = [];
  #tests = 0;
  #started = false;

  /** The events that are whole by now. `all` adds those that a cut-off stream left without their steps. */
  take(all = false): RunEvent[] {
    return [...this.#ready.splice(0), ...(all ? this.#held.splice(0) : [])];
  }

  comment(kind: string, json: string): void {
    const content = tryParseJson(json);
    const read = <T>(schema: z.ZodMiniType<T>): T => checked(schema, content, `the ${kind} comment`);
    if (kind === "start") this.#start(content);
    else if (kind === "suite") this.#openSuite(read(COMMENTS.suite));
    else if (kind === "steps") this.#fillSteps(read(COMMENTS.steps));
    else if (kind === "notice") this.#emit({ type: "notice", ...read(COMMENTS.notice) });
    else if (kind === "panel") this.#emit({ type: "panel", panel: read(COMMENTS.panel) });
    else if (kind === "tentative") this.#emit({ type: "tentative", ...read(COMMENTS.tentative) });
    else if (kind === "end") this.summary = read(COMMENTS.end);
  }

  test(point: Result, yaml: unknown): void {
    const what = `test ${++this.#tests}`;
    if (point.id !== this.#tests) throw new TapDamage(`${what} is missing`);
    if (!this.#suite) throw new TapDamage(`${what} belongs to no rondo`);
    const block = checked(BLOCK, yaml, what);
    const { duration_ms: durationMs, rerun, xfail, plays: total, failed_plays: failed } = block;
    if (point.ok === ((block.status ?? xfail) !== undefined) || Boolean(point.todo) !== (xfail !== undefined))
      throw new TapDamage(`${what} is damaged`);
    const status: Status = block.status ?? (point.skip || point.todo ? "skipped" : "passed");
    const plays = total && failed ? { total, failed } : undefined;
    const message = plays ? block.message?.slice(`${playsText(plays)}: `.length) : block.message;
    // The block's failure stands in until the steps come, and for good in a stream that is cut off before them.
    const failure = {
      name: block.step ?? point.name,
      status: block.status ?? ("failed" as const),
      durationMs,
      notes: [],
    };
    const steps = message === undefined ? [] : [{ ...failure, problems: [{ message }] }];
    const row = this.#rowOf(block, what);
    this.counts[status]++;
    const result = { name: point.name, suite: this.#suite, status, durationMs, row, steps, xfail, rerun, plays };
    this.#held.push({ type: "case", result });
  }

  #rowOf(
    { row, row_number: number, source = "", row_digest: digest }: z.infer<typeof BLOCK>,
    what: string,
  ): RowValues | undefined {
    if (number === undefined) return undefined;
    const values = this.#keys.map((key) => member(row, key));
    if (!values.every((value) => typeof value === "string")) throw new TapDamage(`the row of ${what} is damaged`);
    return { number, source, values, digest };
  }

  #start(content: Json | undefined): void {
    const format = member(content, "format");
    if (this.#started)
      throw new TapDamage("a second report starts here", "give each shard's report as a file of its own");
    if (typeof format === "number" && format > FORMAT_VERSION) {
      const message = `the report has format ${format}, and this Refrain reads only up to ${FORMAT_VERSION}`;
      throw new TapDamage(message, "read it with the version of Refrain that wrote it");
    }
    this.#started = true;
    this.#emit({ type: "start", run: checked(COMMENTS.start, content, "the start comment") });
  }

  #openSuite(suite: Suite): void {
    this.#suite = suite;
    this.#keys = suite.columns.map(rowKey);
    this.#emit({ type: "suite", suite });
  }

  #emit(event: RunEvent): void {
    (this.#held.length > 0 ? this.#held : this.#ready).push(event);
  }

  #fillSteps(entries: readonly StepEntry[]): void {
    const held = this.#held.splice(0);
    if (held.filter(({ type }) => type === "case").length !== entries.length) {
      throw new TapDamage("the steps comment does not match the tests before it");
    }
    let next = 0;
    for (const event of held) {
      if (event.type !== "case") this.#ready.push(event);
      else this.#ready.push({ type: "case", result: this.#withSteps(event.result, entries[next++] as StepEntry) });
    }
  }

  #withSteps(result: CaseResult, entry: StepEntry): CaseResult {
    if (Array.isArray(entry)) return { ...result, steps: retimed(this.#previousSteps, entry) };
    this.#previousSteps = entry.steps;
    return { ...result, ...entry, name: entry.name ?? result.name };
  }
}
