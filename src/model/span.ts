/** What ties a call to the server's own trace of it. The ids are those of W3C Trace Context, in hex. */
export interface CallSpan {
  /** Each rondo of a run is one trace. */
  readonly traceId: string;
  readonly spanId: string;
  readonly method: string;
  /** Milliseconds since 1970. */
  readonly startedAt: number;
}

function randomHex(bytes: number): string {
  return crypto.getRandomValues(new Uint8Array(bytes)).toHex();
}

export const newTraceId = (): string => randomHex(16);
export const newSpanId = (): string => randomHex(8);

/** It follows from the trace, so that a report can tell it from any one call. */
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
