/** What ties a call to the server's own trace of it. The ids are those of W3C Trace Context, in hex. */
export interface CallSpan {
  /** Each rondo of a run is one trace. */
  readonly traceId: string;
  readonly spanId: string;
  readonly method: string;
  /** Milliseconds since 1970. */
  readonly startedAt: number;
  /** The name of its tool or prompt, or the URI of its resource. */
  readonly subject?: string;
  readonly requestId?: string;
  readonly protocol?: string;
  /** The code of the JSON-RPC error that it got. */
  readonly code?: number;
  /** The class of its error, as OpenTelemetry names it. */
  readonly errorType?: string;
}

function randomHex(bytes: number): string {
  return crypto.getRandomValues(new Uint8Array(bytes)).toHex();
}

export const newTraceId = (): string => randomHex(16);
export const newSpanId = (): string => randomHex(8);

/** A rondo's span id follows from the trace id, so that a report can work it out from any one call. */
export function rondoSpanId(traceId: string): string {
  return traceId.slice(0, 16);
}

export function epochMs(): number {
  return performance.timeOrigin + performance.now();
}

/** The flag at its end asks the server to record its side. */
export function traceparentOf({ traceId, spanId }: Pick<CallSpan, "traceId" | "spanId">): string {
  return `00-${traceId}-${spanId}-01`;
}
