import type { Problem } from "../../base/problem.ts";
import { placed } from "../../base/problem.ts";
import { grouped } from "../../base/words.ts";
import type { Scope } from "../../language/template/scope.ts";
import type { ValueTemplate } from "../../language/template/value.ts";
import { leavesOf } from "../../language/template/value.ts";
import type { Reader } from "../../language/yaml/readers.ts";
import { described, mapped, oneOrMany } from "../../language/yaml/readers.ts";
import type { ApiRequest, RequestPattern } from "./api-request.ts";
import {
  mismatchOf,
  nearestBy,
  patternLine,
  patternReader,
  requestLine,
  requestMatches,
  requestPatternOf,
  spelledBy,
  wantedRequest,
} from "./api-request.ts";
import { outputCheck, shownLines } from "./check.ts";
import { ANYTHING, isWantedList } from "./wanted.ts";

const EXTRA = ["aborted"];
const pattern = patternReader(EXTRA);

const list: Reader<ValueTemplate> = mapped(oneOrMany(pattern), (items) => ({ kind: "list", items }));

/** Empty where none may come, and undefined where blank cells leave nothing to check. Throws a ProblemError. */
export function wantedRequests(value: ValueTemplate, scope: Scope): readonly RequestPattern[] | undefined {
  const items = value.kind === "list" ? value.items : [value];
  const given = items.map((item) => spelledBy(wantedRequest(item, scope))).filter((item) => item !== ANYTHING);
  if (given.length === 0 && items.length > 0) return undefined;
  return placed(
    () => leavesOf(value)[0]?.place,
    () =>
      given.flatMap((item) => (isWantedList(item) ? item : [item])).map((item) => requestPatternOf(item, scope, EXTRA)),
  );
}

/** How many of the wanted ones came in order, and how many requests lie up to the last of those. */
export function requestsInOrder(
  wanted: readonly RequestPattern[],
  came: readonly ApiRequest[],
): { found: number; read: number } {
  let [found, read] = [0, 0];
  for (const [index, request] of came.entries())
    if (found < wanted.length && requestMatches(wanted[found] as RequestPattern, request))
      [found, read] = [found + 1, index + 1];
  return { found, read };
}

function judge(wanted: readonly RequestPattern[], came: readonly ApiRequest[]): Problem[] {
  const { found, read } = requestsInOrder(wanted, came);
  const missing = wanted[found];
  if (!missing && (wanted.length > 0 || came.length === 0)) return [];
  const actual = shownLines(came, requestLine);
  if (!missing) return [{ message: `expected no request, but ${grouped(came.length)} came`, actual }];
  const which = wanted.length === 1 ? "the expected request" : `request ${found + 1} of ${wanted.length}`;
  const cameEarlier = came.some((request) => requestMatches(missing, request));
  const nearest = cameEarlier ? undefined : nearestBy(came.slice(read), (request) => mismatchOf(missing, request));
  return [
    {
      message: `${which} did not come${cameEarlier ? ` after request ${found}` : ""}`,
      expected: patternLine(missing),
      actual,
      facts: nearest && [["nearest", nearest[1].clauses.join("\n")]],
    },
  ];
}

export const requests = outputCheck({
  value: described("These came to the fake APIs, in this order. Others may lie between. [] means none.", list),
  provesContent: false,
  ignoresOutput: true,
  skipsBlankParts: true,
  mayReject: true,
  actual: (call) => call.requests ?? [],
  resolve(value, scope) {
    const wanted = wantedRequests(value, scope);
    return { judge: (call) => (wanted ? judge(wanted, (call.requests ?? []) as readonly ApiRequest[]) : []) };
  },
});
