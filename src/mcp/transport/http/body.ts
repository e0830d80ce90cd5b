import { createParser } from "eventsource-parser";
import { LIMITS } from "../../../model/limits.ts";
import { ProblemError } from "../../../model/problem.ts";
import { LineBuffer } from "../../../system/streams/lines.ts";
import { Utf8Decoder } from "../../../system/streams/utf8.ts";
import { TOO_LARGE } from "../../failure.ts";

export const EVENT_STREAM = "text/event-stream";
export const JSON_TYPE = "application/json";

const ID_LINE = /(?<![^\r\n])id:[^\r\n]*(?:\r\n?|\n)/g;

function throwTooLarge(): never {
  throw new ProblemError(TOO_LARGE);
}

/** How far an event stream has got, so that it can be resumed. */
export interface Position {
  lastEventId?: string;
  retryMs?: number;
}

export function mediaType(response: Response): string {
  return (response.headers.get("content-type") ?? "").replace(/;.*/, "").trim().toLowerCase();
}

export async function readText(response: Response): Promise<string> {
  // Far quicker than a stream. But only a plain body of a stated length is known to be within the limit.
  const { headers } = response;
  const isEncoded = headers.has("content-encoding") || headers.has("transfer-encoding");
  const stated = isEncoded ? undefined : headers.get("content-length");
  if (stated && Number(stated) <= LIMITS.messageBytes) return new Utf8Decoder().decode(await response.bytes());
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length;
    if (bytes > LIMITS.messageBytes) throwTooLarge();
    chunks.push(chunk);
  }
  return new Utf8Decoder().decode(Buffer.concat(chunks));
}

/** Reads an event stream to its end. */
export async function readEvents(
  response: Response,
  onEvent: (type: string, data: string) => void,
  position: Position = {},
): Promise<void> {
  const parser = createParser({
    maxBufferSize: LIMITS.messageBytes,
    onEvent({ id, event, data }) {
      if (id) position.lastEventId = id;
      const text = data.trim();
      if (text) onEvent(event || "message", text);
    },
    onRetry(ms) {
      position.retryMs = ms;
    },
    onError({ type }) {
      if (type === "max-buffer-size-exceeded") throwTooLarge();
    },
  });
  // The parser drops an event that has an id and no data, so each id gets an empty line of data.
  const lines = new LineBuffer({
    ends: "any",
    onLines: (text) => parser.feed(text.replace(ID_LINE, "$&data\n")),
    limit: { bytes: LIMITS.messageBytes, onOverflow: throwTooLarge },
  });
  const decoder = new Utf8Decoder();
  for await (const chunk of response.body ?? []) lines.push(decoder.decode(chunk));
}
