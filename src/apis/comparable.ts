// The form in which requests are compared: with a baseline, with the reference's, and with those of a recording.

import type { Json, JsonObject } from "../base/json.ts";
import { member, objectOrEmpty } from "../base/json.ts";
import { MASK } from "../base/secrets/secrets.ts";
import type { Grab } from "../language/query/grab.ts";
import { compilePlaces } from "../language/query/grab.ts";
import { recent } from "../language/query/recent.ts";
import type { ApiRequest } from "../steps/checks/api-request.ts";
import { maskedRequest } from "../steps/checks/api-request.ts";
import type { ApiPlan } from "./routes.ts";

const IGNORED = "<<ignored>>";

const LIST_PARAMETER = /^[\w.-]+(?:\[[\w-]*\])*\[\](?:\[[\w-]*\])*$/;

/** Throws a QueryError for an entry of `ignore` that is neither a path nor a parameter's name such as `ids[]`. */
export const ignoredPaths: (name: string) => Grab[] = recent((name) =>
  LIST_PARAMETER.test(name) ? [] : [compilePlaces(name)],
);

/** The method, path, query and body, without credentials or what `ignore` names. */
export function comparable(request: ApiRequest, ignore: readonly string[], hidden: string = MASK): JsonObject {
  const { method, path } = request;
  const { query, form, json, body } = maskedRequest({ ...request, headers: {} }, () => hidden);
  const kept = (parameters: Json | undefined): JsonObject =>
    Object.fromEntries(Object.entries(objectOrEmpty(parameters)).filter(([name]) => !ignore.includes(name)));
  const parts: Record<string, Json> = { method, path };
  if (Object.keys(kept(query)).length > 0) parts.query = kept(query);
  if (form) parts.form = kept(form);
  else if (body === undefined)
    parts.json = ignore.flatMap(ignoredPaths).reduce((data, place) => place.replace(data, IGNORED), json as Json);
  else if (body !== "") parts.body = body;
  return parts;
}

/** The same by its own API's `ignore`, and with that API's name where there are several. */
export function comparableAmong(request: ApiRequest, apis: ReadonlyMap<string, ApiPlan>): JsonObject {
  const parts = comparable(request, apis.get(request.api)?.ignore ?? []);
  return apis.size > 1 ? { api: request.api, ...parts } : parts;
}

/** A server fetches a token for whichever call comes first, or when the last has run out. So that is no one step's doing. */
export function isTokenRequest({ method, path, form, json }: ApiRequest): boolean {
  return method === "POST" && (path.endsWith("/token") || member(form ?? json, "grant_type") !== undefined);
}
