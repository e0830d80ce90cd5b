import { createReadStream } from "node:fs";
import { Parser, type Result } from "tap-parser";
import type * as z from "zod/mini";
import type { RunEvent, Summary } from "../../base/event.ts";
import { badInput, FatalError } from "../../base/fatal.ts";
import { type Json, member, tryParseJson } from "../../base/json.ts";
import {
  type CaseResult,
  noCases,
  type RowValues,
  type Status,
  type StepResult,
  type Suite,
} from "../../base/result.ts";
import { reasonOf } from "../../base/system/errno.ts";
import { LineBuffer, splitLines } from "../../base/system/streams/lines.ts";
import { playsText, totalOf } from "../outcome.ts";
import { COMMENT_PREFIX, FORMAT_VERSION, NO_CALL, rowKey, TICKS_PER_MS } from "../tap-syntax.ts";
import { BLOCK, COMMENTS, type StepEntry } from "./tap-schemas.ts";

/** Says what is wrong with a stream; whoever reads the file adds the place. */
class TapDamage extends Error {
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
class EventBuilder {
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
    else if (kind === "suite_end") this.#emit({ type: "suite-end", ...read(COMMENTS.suiteEnd) });
    else if (kind === "steps") this.#fillSteps(read(COMMENTS.steps));
    else if (kind === "server") this.#emit({ type: "server", server: read(COMMENTS.server) });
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
    const { carried_over: origin, unchecked: isUnchecked } = block;
    const carriedOver = origin && { startedAt: origin.started_at, servers: origin.servers };
    this.#held.push({ type: "case", result: { ...result, carriedOver, isUnchecked } });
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

const OPENING = `TAP version 13\n${COMMENT_PREFIX}start `;
const OUR_COMMENT = new RegExp(`^${COMMENT_PREFIX}(\\w+) (.*)`);
const LAST_LINE = /^(1\.\.\d|Bail out!)/;

/** Whole lines, a batch at a time. A last line without its end was cut off, unless it is the plan. */
async function* linesOf(path: string): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  const batches: string[][] = [];
  const buffer = new LineBuffer({ ends: "lf", onLines: (text) => batches.push(splitLines(text, "lf")) });
  let opened = false;
  try {
    for await (const bytes of createReadStream(path)) {
      const text = decoder.decode(bytes, { stream: true }).replaceAll("\r", "");
      if (!opened) opened = checkOpening(buffer.unfinished + text, path);
      buffer.push(text);
      yield* batches.splice(0);
    }
  } catch (error) {
    if (error instanceof FatalError) throw error;
    throw badInput({ message: `cannot read the report: ${reasonOf(error)}`, place: { file: path } });
  }
  if (LAST_LINE.test(buffer.unfinished)) yield [buffer.unfinished];
}

/** Whether enough has been read to know that the report is ours. */
function checkOpening(text: string, file: string): boolean {
  if (OPENING.startsWith(text.slice(0, OPENING.length))) return text.length >= OPENING.length;
  throw badInput({
    message: "this is not a TAP report that Refrain wrote",
    place: { file },
    hint: "write one with --report tap=FILE",
  });
}

/** tap-parser reads the protocol. The YAML reader of tap-parser is over ten times slower than Bun's, so blocks go around it. */
class TapLines {
  readonly builder = new EventBuilder();
  readonly #parser = new Parser({ strict: true });
  #yaml?: string;
  #block: unknown;

  constructor() {
    this.#parser.on("assert", (point: Result) => {
      this.builder.test(point, point.diag ? { ...point.diag, duration_ms: point.time } : this.#block);
      this.#block = undefined;
    });
  }

  add(line: string): void {
    if (this.#yaml === undefined) this.#addOutsideBlock(line);
    else if (line === "  ...") this.#closeBlock(this.#yaml);
    else if (line.startsWith("  ")) this.#yaml += `${line}\n`;
    else throw new TapDamage("a test's details break off here");
  }

  /** Frees the tests that the parser keeps for its own totals, which are not used here. */
  forget(): void {
    this.#parser.pointsSeen.clear();
    const { failures, skips, todos, comments } = this.#parser;
    for (const kept of [failures, skips, todos, comments]) kept.length = 0;
  }

  /** Undefined where the stream is cut off. */
  summary(): Summary | undefined {
    const { summary, counts } = this.builder;
    const { planEnd, bailedOut } = this.#parser;
    if (!summary || (planEnd < 0 && !bailedOut)) return undefined;
    const planHolds = bailedOut ? summary.exitCode !== 0 : planEnd === totalOf(counts);
    if (!planHolds || !Bun.deepEquals(counts, summary.counts)) throw new TapDamage("the totals do not match the tests");
    return summary;
  }

  #addOutsideBlock(line: string): void {
    const [, kind, json] = OUR_COMMENT.exec(line) ?? [];
    if (line === "  ---") this.#yaml = "";
    else if (kind !== undefined) this.builder.comment(kind, json as string);
    else this.#parse(line);
  }

  #parse(line: string): void {
    const before = this.#parser.failures.length;
    this.#parser.parse(`${line}\n`);
    if (this.#parser.failures.length > before) throw new TapDamage("this line does not belong in the report");
  }

  #closeBlock(yaml: string): void {
    this.#yaml = undefined;
    try {
      this.#block = Bun.YAML.parse(yaml);
    } catch {
      // Bun refuses an escaped lone surrogate, which tap-parser takes.
      this.#parser.write(`  ---\n${yaml}  ...\n`);
    }
    this.#parser.emitResult();
  }
}

/** The events that a TAP file of ours was written from. The events lack `end` exactly when the file is cut off. */
export async function* readTap(path: string): AsyncGenerator<RunEvent, void> {
  const tap = new TapLines();
  let line = 0;
  try {
    for await (const lines of linesOf(path)) {
      for (const text of lines) {
        line++;
        tap.add(text);
      }
      tap.forget();
      for (const event of tap.builder.take()) yield event;
    }
    const summary = tap.summary();
    for (const event of tap.builder.take(true)) yield event;
    if (summary) yield { type: "end", summary };
  } catch (error) {
    if (!(error instanceof TapDamage)) throw error;
    throw badInput({ message: error.message, place: { file: path, line }, hint: error.hint });
  }
}
