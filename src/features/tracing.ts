import { type CallSpan, newSpanId, newTraceId, rondoSpanId, traceparentOf } from "../base/span.ts";
import { httpErrorOf, isTimeout } from "../mcp/failure.ts";
import { LISTEN, MODERN } from "../mcp/protocol.ts";
import { type McpRequest, type McpResponse, subjectOf } from "../mcp/session.ts";
import { asksFor } from "../report/flags.ts";
import type { Defaults } from "../rondo/modifiers.ts";
import type { Hooks } from "../run/hooks.ts";
import type { Performed } from "../run/step/output.ts";
import type { Resolved } from "../run/step/resolve.ts";
import type { Feature } from "./feature.ts";

function errorTypeOf(response: McpResponse): string | undefined {
  if (response.kind === "result") return response.result.isError === true ? "tool_error" : undefined;
  if (response.kind === "error") return String(response.code);
  return isTimeout(response.problem) ? "timeout" : String(httpErrorOf(response)?.status ?? "_OTHER");
}

function factsOf(request: McpRequest, call: Performed["call"]): Omit<CallSpan, "traceId" | "spanId" | "startedAt"> {
  const { response, requestId } = call?.exchange ?? {};
  const protocol = call?.session?.info.protocolVersion;
  return {
    method: request.subscribesTo !== undefined && protocol === MODERN ? LISTEN : request.method,
    subject: subjectOf(request),
    requestId: requestId?.toString(),
    protocol,
    code: response?.kind === "error" ? response.code : undefined,
    errorType: response && errorTypeOf(response),
  };
}

/** Has each call of one rondo carry `traceparent`, and its result the span. */
function spansIn(traceId: string): Hooks {
  const spanIds = new WeakMap<Resolved, string>();
  return {
    async aroundPerform({ context, ...rest }, perform) {
      // A `before` or `after` that passes is in no report, so a span of its own would be a parent that never comes.
      const spanId = context.phase ? rondoSpanId(traceId) : newSpanId();
      const defaults: Defaults = () => {
        const own = context.defaults();
        return { ...own, meta: { traceparent: traceparentOf({ traceId, spanId }), ...own.meta } };
      };
      const performed = await perform({ ...rest, context: { ...context, defaults } });
      spanIds.set(performed.resolved, spanId);
      return performed;
    },
    afterStep({ result, played }) {
      const { resolved, call, startedAt = 0 } = played?.performed ?? {};
      if (!resolved?.request) return undefined;
      const ids = { traceId, spanId: spanIds.get(resolved) as string };
      const span = { ...ids, ...factsOf(resolved.request, call), startedAt: performance.timeOrigin + startedAt };
      return { ...result, span };
    },
  };
}

export const tracing: Feature = {
  hooks: ({ line }) =>
    asksFor(line, "otlp")
      ? { aroundSuite: (suite, play) => play({ ...suite, hooks: [...suite.hooks, spansIn(newTraceId())] }) }
      : undefined,
};
