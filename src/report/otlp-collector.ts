import { formatDuration } from "../base/duration.ts";
import { badInput, type FatalError, unavailable } from "../base/fatal.ts";
import { member, objectOrEmpty, textOf, tryParseJson } from "../base/json.ts";
import { Secrets } from "../base/secrets/secrets.ts";
import { errorCode } from "../base/system/errno.ts";
import { type ClosableSink, Spool } from "../base/system/streams/sink.ts";
import { clip, counted } from "../base/words.ts";
import { sender } from "../mcp/http/network.ts";
import { httpErrorFrom, isUnreachable, networkProblem, readText } from "../mcp/http/responses.ts";
import { envelope, Spans } from "./otlp.ts";
import { collectorHeaders } from "./otlp-variables.ts";
import { visible } from "./printable.ts";
import type { Reporter } from "./reporter.ts";

/** A batch stays well below what collectors take in one request. */
const BATCH_LENGTH = 1_000_000;
const TIMEOUT_MS = 10_000;
/** OTLP lets a request be sent again after these statuses, and no others. */
const RETRYABLE: readonly number[] = [429, 502, 503, 504];
const RETRY = { tries: 3, firstMs: 500, longestMs: 60_000 } as const;
const LONGEST_MESSAGE = 500;

/** Why a request failed. */
interface Setback {
  readonly why: string;
  readonly mayRetry?: boolean;
  readonly retryAfterMs?: number;
}

class Collector {
  readonly #headers = collectorHeaders();
  /** The address without a password or a query, which may hold a key. */
  readonly #shown: string;
  /** The collector's own words may repeat what it was sent. */
  readonly #secrets = new Secrets();
  readonly #warned = new Set<string>();

  constructor(
    private readonly url: URL,
    private readonly warn: (line: string) => void,
  ) {
    this.#shown = url.origin + url.pathname;
    for (const value of [...this.#headers.values(), ...url.searchParams.values(), url.password])
      this.#secrets.addValue([value, value.replace(/^\w+ +/, "")].filter(Boolean));
    this.#headers.set("content-type", "application/json");
  }

  async post(body: string): Promise<void> {
    for (let tries = 1; ; tries++) {
      const setback = await this.#postOnce(body);
      if (!setback) return;
      // OTLP asks for jitter, so that the shards of a run do not all come back at once.
      const { why, mayRetry, retryAfterMs = RETRY.firstMs * 2 ** (tries - 1) * (1 - Math.random() / 2) } = setback;
      if (!mayRetry || tries === RETRY.tries) throw this.#failure(why);
      if (retryAfterMs > RETRY.longestMs) {
        const [asked, most] = [retryAfterMs, RETRY.longestMs].map(formatDuration);
        throw this.#failure(`${why}; Retry-After asks for ${asked}, and Refrain waits at most ${most}`);
      }
      await Bun.sleep(retryAfterMs);
    }
  }

  async #postOnce(body: string): Promise<Setback | undefined> {
    const request = { method: "POST", headers: this.#headers, body, signal: AbortSignal.timeout(TIMEOUT_MS) };
    try {
      const response = await sender(undefined)(this.url, request);
      return this.#setbackIn(response, await readText(response));
    } catch (error) {
      if ((error as Error).name === "TimeoutError") return { why: "it did not answer in time" };
      if (errorCode(error) === "ECONNRESET") return { why: "it broke off the connection", mayRetry: true };
      return { why: networkProblem(error, new URL(this.#shown)).message, mayRetry: isUnreachable(error) };
    }
  }

  #setbackIn(response: Response, text: string): Setback | undefined {
    const answer = tryParseJson(text);
    if (!response.ok) {
      const { status, retryAfterMs } = httpErrorFrom(response, text);
      const why = `it answered HTTP ${status}${this.#quoted(textOf(member(answer, "message") ?? ""))}`;
      return { why, mayRetry: RETRYABLE.includes(status), retryAfterMs };
    }
    const { rejectedSpans, errorMessage } = objectOrEmpty(member(answer, "partialSuccess"));
    const rejected = Number(textOf(rejectedSpans ?? 0));
    const words = this.#quoted(textOf(errorMessage ?? ""));
    if (rejected > 0) return { why: `it rejected ${counted(rejected, "span")}${words}` };
    if (words && !this.#warned.has(words)) this.warn(`${this.#shown} took the traces, and says${words}`);
    this.#warned.add(words);
    return undefined;
  }

  #quoted(words: string): string {
    return words && `: ${visible(clip(this.#secrets.mask(words), LONGEST_MESSAGE))}`;
  }

  #failure(why: string): FatalError {
    return unavailable({ message: `cannot post traces to ${this.#shown}: ${why}` });
  }
}

/**
 * A report that is posted to an OTLP/HTTP collector once the run is over, so that no call's time includes that. Throws
 * a FatalError for a wrong address or variable.
 */
export function collectorReport(
  address: string,
  warn: (line: string) => void,
): { reporter: Reporter; sink: ClosableSink } {
  const url = URL.parse(address);
  if (!url) throw badInput({ message: "the collector's address after otlp= is not a URL" });
  if (url.pathname === "/") url.pathname = "/v1/traces";
  const collector = new Collector(url, warn);
  const { opening, closing } = envelope();
  const spool = new Spool();
  const spans = new Spans((span) => spool.write(`${span},`));
  let batch = "";
  const flush = async (): Promise<void> => {
    if (batch !== "") await collector.post(opening + batch.slice(0, -1) + closing);
    batch = "";
  };
  const sink: ClosableSink = {
    write(text: string): void {
      batch += text;
    },
    backlog: () => (batch.length >= BATCH_LENGTH ? flush() : undefined),
    close: () => spool.copyTo(sink).then(flush),
  };
  return { sink, reporter: (event) => spans.observe(event) };
}
