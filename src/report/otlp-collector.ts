import { badInput, type FatalError, unavailable } from "../base/fatal.ts";
import { member, tryParseJson } from "../base/json.ts";
import { type ClosableSink, Spool } from "../base/system/streams/sink.ts";
import { counted } from "../base/words.ts";
import { sender } from "../mcp/http/network.ts";
import { httpErrorFrom, networkProblem } from "../mcp/http/responses.ts";
import { ENVELOPE, Spans } from "./otlp.ts";
import type { Reporter } from "./reporter.ts";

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

/** The address without a password or a query, which may hold a key. */
const shown = (url: URL): string => url.origin + url.pathname;

async function post(url: URL, headers: Headers, body: string, tries = 1): Promise<void> {
  const failure = (why: string): FatalError => unavailable({ message: `cannot post traces to ${shown(url)}: ${why}` });
  let response: Response;
  let answer: string;
  try {
    response = await sender(undefined)(url, { method: "POST", headers, body, signal: AbortSignal.timeout(TIMEOUT_MS) });
    answer = await response.text();
  } catch (error) {
    const isLate = (error as Error).name === "TimeoutError";
    throw failure(isLate ? "it did not answer in time" : networkProblem(error, new URL(shown(url))).message);
  }
  if (RETRYABLE.includes(response.status) && tries < TRIES) {
    await Bun.sleep(Math.min(httpErrorFrom(response, "").retryAfterMs ?? RETRY_MS * tries, TIMEOUT_MS));
    return post(url, headers, body, tries + 1);
  }
  // The collector's own words are left out, since they may repeat a header.
  if (!response.ok) throw failure(`it answered HTTP ${response.status}`);
  const rejected = Number(member(member(tryParseJson(answer), "partialSuccess"), "rejectedSpans") ?? 0);
  if (rejected > 0) throw failure(`it rejected ${counted(rejected, "span")}`);
}

/**
 * A report that is posted to an OTLP/HTTP collector once the run is over, so that no call's time includes that. Throws
 * a FatalError for a wrong address or header.
 */
export function collectorReport(address: string): { reporter: Reporter; sink: ClosableSink } {
  const headers = headersIn(process.env[HEADERS_VARIABLE]);
  const url = URL.parse(address);
  if (!url) throw badInput({ message: "the collector's address after otlp= is not a URL" });
  if (url.pathname === "/") url.pathname = "/v1/traces";
  const spool = new Spool();
  const spans = new Spans((span) => spool.write(`${span},`));
  let batch = "";
  const flush = async (): Promise<void> => {
    if (batch !== "") await post(url, headers, ENVELOPE.opening + batch.slice(0, -1) + ENVELOPE.closing);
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
