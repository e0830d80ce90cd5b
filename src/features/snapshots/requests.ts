import { comparableAmong, isTokenRequest } from "../../apis/comparable.ts";
import { listOrEmpty, sortedJson, tryParseJson } from "../../base/json.ts";
import { compareTexts } from "../../base/words.ts";
import type { StepContext } from "../../run/hooks.ts";
import type { Performed } from "../../run/step/output.ts";
import type { ApiRequest } from "../../steps/checks/api-request.ts";
import { drift } from "./drift.ts";
import { applyMasks } from "./masks.ts";

/** A step's requests to the fake APIs as a baseline holds them, in no order of their own. Undefined without any API. */
export function storedRequests(
  { output, resolved }: Performed,
  context: StepContext,
  normalised: (text: string) => string,
  mayHoldNoise = false,
): string | undefined {
  const { apis } = context.rondo.plan;
  if (!output?.requests) return undefined;
  const targetOf = ({ api, method, path }: ApiRequest): string =>
    `${api} ${method} ${path.replace(/[^/]*\d[^/]*/g, "0")}`;
  const texts = (output.requests as readonly ApiRequest[])
    .filter((request) => !isTokenRequest(request))
    .sort((left, right) => compareTexts(targetOf(left), targetOf(right)))
    .map((request) => {
      const text = normalised(sortedJson(comparableAmong(request, apis)));
      // A mask's path is meant for the output, but its pattern may be that of an id which a request holds too.
      return applyMasks(
        text,
        resolved.modifiers.masks.filter((mask) => "pattern" in mask),
      );
    });
  // Noise would decide their order, so requests that are alike then stay in the order in which they came.
  return `[${(mayHoldNoise ? texts : texts.sort()).join(",")}]`;
}

/** For two lists of requests. Where they are as many, a path says what has changed. */
export function requestDrift(baseline: string, sent: string): string {
  const [before, after] = [baseline, sent].map((text) => listOrEmpty(tryParseJson(text)));
  return drift(baseline, sent, before?.length === after?.length ? {} : { unordered: true });
}
