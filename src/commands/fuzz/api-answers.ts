// What the fake APIs answer to a generated call, and how the rondo that `--out` writes answers the same.

import type { Route } from "../../apis/routes.ts";
import type { ApiExchange } from "../../apis/traffic.ts";
import { formatDuration } from "../../base/duration.ts";
import { type JsonObject, listOrEmpty, sameJson } from "../../base/json.ts";
import { parametersOf } from "../../steps/checks/api-request.ts";
import { replaced } from "./values.ts";

/** The column, and the field of a `first` call, that holds a call's answers. */
export const ANSWERS = "api_answers";

/** A step's routes, with the ids and addresses of another server in their paths and their answers. */
export function renamedRoutes(routes: readonly Route[], renamed: ReadonlyMap<string, string>): Route[] {
  const rename = <T>(part: T): T | string => (typeof part === "string" ? replaced(part, renamed) : part);
  return routes.map(({ pattern, responses, ...rest }) => ({
    ...rest,
    pattern: { ...pattern, segments: pattern.segments?.map(rename) },
    responses: responses.map((response) => ({
      ...response,
      headers: response.headers.map(([name, value]) => [name, rename(value)] as const),
      body: rename(response.body),
    })),
  }));
}

function writtenResponses({ response }: ApiExchange): JsonObject[] {
  if (!response) return [];
  const { status, headers, body, delayMs, fault } = response;
  const own = {
    status,
    headers: parametersOf(headers),
    body: body.toString(),
    ...(response.isMalformed && { malformed: true }),
  };
  return [{ ...own, ...(delayMs && { delay: formatDuration(delayMs) }), ...(fault && { fault }) }];
}

/** The last item of a sequence repeats anyway. */
function withoutRepeatedEnd(responses: readonly JsonObject[]): JsonObject[] {
  return responses.slice(0, responses.findLastIndex((each) => !sameJson(each, responses.at(-1) as JsonObject)) + 2);
}

/** What a call was answered, as the request and the response of a route for each method and path. */
export function answersIn(exchanges: readonly ApiExchange[]): JsonObject[] {
  const byPath = Map.groupBy(exchanges, ({ request: { api, method, path } }) => JSON.stringify({ api, method, path }));
  return [...byPath].map(([request, all]) => ({
    request: JSON.parse(request),
    response: withoutRepeatedEnd(all.flatMap(writtenResponses)),
  }));
}

/** Routes that give the answers under `key`. A mended server may send other requests, which get a 404 and fail nothing. */
export function routesOfAnswers(key: string, calls: readonly JsonObject[]): object[] {
  const most = calls.reduce((count, call) => Math.max(count, listOrEmpty(call[ANSWERS]).length), 0);
  const cell = (index: number, part: string): string => `<<${key}.${index}.${part} | optional | expand>>`;
  return [
    ...Array.from({ length: most }, (_, index) => ({
      request: cell(index, "request"),
      response: cell(index, "response"),
    })),
    { request: { path: "/**" }, response: { status: 404, json: { message: "Not Found" } } },
  ].map((route) => ({ ...route, optional: true }));
}
