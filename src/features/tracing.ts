import { newSpanId, newTraceId, rondoSpanId, traceparentOf } from "../base/result.ts";
import { asksFor } from "../report/flags.ts";
import type { Defaults } from "../rondo/modifiers.ts";
import type { Hooks } from "../run/hooks.ts";
import type { Resolved } from "../run/step/resolve.ts";
import type { Feature } from "./feature.ts";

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
      const { resolved, startedAt = 0 } = played?.performed ?? {};
      if (!resolved?.request) return undefined;
      const [spanId, { method }] = [spanIds.get(resolved) as string, resolved.request];
      return { ...result, span: { traceId, spanId, method, startedAt: performance.timeOrigin + startedAt } };
    },
  };
}

export const tracing: Feature = {
  hooks: ({ line }) =>
    asksFor(line, "otlp")
      ? { aroundSuite: (suite, play) => play({ ...suite, hooks: [...suite.hooks, spansIn(newTraceId())] }) }
      : undefined,
};
