import { createReadStream } from "node:fs";
import { Parser, type Result } from "tap-parser";
import type { RunEvent, Summary } from "../model/event.ts";
import { badInput, FatalError } from "../model/fatal.ts";
import { totalOf } from "../report/outcome.ts";
import { COMMENT_PREFIX } from "../report/tap/syntax.ts";
import { reasonOf } from "../system/errno.ts";
import { LineBuffer, splitLines } from "../system/streams/lines.ts";
import { EventBuilder, TapDamage } from "./rebuild-events.ts";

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
