import { sender } from "../../mcp/http/network.ts";
import type { ServicePlan } from "../../rondo/plan.ts";
import { listens } from "../../system/port.ts";
import type { Scope } from "../../template/scope.ts";

/** A line may come in pieces, so this much of the earlier output is looked at again with each. */
const OVERLAP = 4096;
const SERVER_ERROR = 500;

/** One sign that a service has started. */
export interface Sign {
  /** What has not happened while it does not hold, as in "it did not …". */
  readonly awaited: string;
  holds(ms: number, signal: AbortSignal | undefined): boolean | Promise<boolean>;
  onLog?(chunk: Uint8Array): void;
}

function portSign(port: number): Sign {
  // A program that listens on localhost may have got either address.
  const urls = ["127.0.0.1", "[::1]"].map((host) => new URL(`http://${host}:${port}`));
  return {
    awaited: `listen on port ${port}`,
    holds: async (ms, signal) => (await Promise.all(urls.map((url) => listens(url, ms, signal)))).includes(true),
  };
}

function urlSign(url: string): Sign {
  const send = sender(undefined);
  return {
    awaited: `answer at ${url}`,
    async holds(ms, signal) {
      const limit = AbortSignal.any([AbortSignal.timeout(Math.ceil(ms)), ...(signal ? [signal] : [])]);
      const response = await send(new URL(url), { signal: limit, keepalive: false }).catch(() => undefined);
      response?.body?.cancel().catch(() => {});
      return response !== undefined && response.status < SERVER_ERROR;
    },
  };
}

function logSign(isIn: (log: string) => boolean, written: string): Sign {
  const decoder = new TextDecoder();
  let recent = "";
  let wasSeen = false;
  return {
    awaited: `log ${written}`,
    holds: () => wasSeen,
    onLog(chunk) {
      if (wasSeen) return;
      recent = recent.slice(-OVERLAP) + decoder.decode(chunk, { stream: true });
      wasSeen = isIn(Bun.stripANSI(recent));
    },
  };
}

export function signsOf({ port, url, log }: ServicePlan["ready"], scope: Scope): Sign[] {
  return [
    port && portSign(port.resolve(scope) as number),
    url && urlSign(url.resolve(scope) as string),
    log && logSign(log.resolve(scope) as (log: string) => boolean, `"${log.template.render(scope)}"`),
  ].filter((sign) => sign !== undefined);
}
