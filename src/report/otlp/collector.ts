import { sender } from "../../mcp/transport/http/network.ts";
import { httpRefusal, networkProblem } from "../../mcp/transport/http/problems.ts";
import { badInput, type FatalError, unavailable } from "../../model/fatal.ts";
import { member, tryParseJson } from "../../model/json.ts";
import { counted } from "../../model/words.ts";
import type { ClosableSink } from "../../system/streams/sink.ts";
import { Spool } from "../../system/streams/spool.ts";
import type { Reporter } from "../reporter.ts";
import { ENVELOPE, Spans } from "./spans.ts";

const HEADERS_VARIABLE = "OTEL_EXPORTER_OTLP_HEADERS";
/** A batch stays well below what collectors take in one request. */
const BATCH_LENGTH = 1_000_000;
const TIMEOUT_MS = 10_000;
/** OTLP lets a request be sent again after these statuses, and no others. */
const RETRYABLE: readonly number[] = [429, 502, 503, 504];
const TRIES = 3;
const RETRY_MS = 500;

/** `name=value` pairs between commas, with each value percent-encoded. No message shows one, as they are credentials. */
function headersIn(text = ""): Headers {
  const headers = new Headers();
  for (const [index, pair] of text.split(",").entries()) {
    if (pair.trim() === "") continue;
    try {
      const [, name, value] = /^([^=]*)=(.*)$/s.exec(pair) as string[] as [string, string, string];
      headers.append(name.trim(), decodeURIComponent(value.trim()));
    } catch {
      const message = `entry ${index + 1} of ${HEADERS_VARIABLE} is not a header`;
      throw badInput({ message, hint: "write name=value, with a percent-encoded value" });
    }
  }
  headers.set("content-type", "application/json");
  return headers;
}

/** `lines` hold one span each. */
function requestOf(lines: string): string {
  return ENVELOPE.opening + lines.trimEnd().replaceAll("\n", ",") + ENVELOPE.closing;
}

/** Takes spans, one on each line, and posts them once the run is over, so that no call's time includes that. */
class Collector implements ClosableSink {
  readonly #spool = new Spool();
  readonly #headers = headersIn(process.env[HEADERS_VARIABLE]);
  readonly #url: URL;

  constructor(address: string) {
    const url = URL.parse(address);
    if (!url) throw badInput({ message: "the collector's address after otlp= is not a URL" });
    if (url.pathname === "/") url.pathname = "/v1/traces";
    this.#url = url;
  }

  write(text: string): void {
    this.#spool.write(text);
  }

  backlog(): undefined {}

  async close(): Promise<void> {
    let batch = "";
    try {
      for (const lines of this.#spool.texts()) {
        batch += lines;
        if (batch.length < BATCH_LENGTH) continue;
        await this.#post(requestOf(batch));
        batch = "";
      }
      if (batch !== "") await this.#post(requestOf(batch));
    } finally {
      this.#spool.discard();
    }
  }

  async #post(body: string, tries = 1): Promise<void> {
    const { response, answer } = await this.#send(body).catch((error) => {
      const isLate = (error as Error).name === "TimeoutError";
      throw this.#failure(isLate ? "it did not answer in time" : networkProblem(error, new URL(this.#shown)).message);
    });
    if (RETRYABLE.includes(response.status) && tries < TRIES) {
      await Bun.sleep(Math.min(httpRefusal(response, "").retryAfterMs ?? RETRY_MS * tries, TIMEOUT_MS));
      return this.#post(body, tries + 1);
    }
    // The collector's own words are left out, since they may repeat a header.
    if (!response.ok) throw this.#failure(`it answered HTTP ${response.status}`);
    const rejected = Number(member(member(tryParseJson(answer), "partialSuccess"), "rejectedSpans") ?? 0);
    if (rejected > 0) throw this.#failure(`it rejected ${counted(rejected, "span")}`);
  }

  async #send(body: string): Promise<{ response: Response; answer: string }> {
    const request = { method: "POST", headers: this.#headers, body, signal: AbortSignal.timeout(TIMEOUT_MS) };
    const response = await sender(undefined)(this.#url, request);
    return { response, answer: await response.text() };
  }

  /** The address without a password or a query, which may hold a key. */
  get #shown(): string {
    return this.#url.origin + this.#url.pathname;
  }

  #failure(why: string): FatalError {
    return unavailable({ message: `cannot post traces to ${this.#shown}: ${why}` });
  }
}

/** A report that is posted to an OTLP/HTTP collector. Throws a FatalError for a wrong address or header. */
export function collectorReport(address: string): { reporter: Reporter; sink: ClosableSink } {
  const sink = new Collector(address);
  const spans = new Spans((span) => sink.write(`${span}\n`));
  return { sink, reporter: (event) => spans.observe(event) };
}
