// A request that a server has sent to a fake API, and the patterns that routes and `expect.requests` hold it to.

import type { Json, JsonObject } from "../../base/json.ts";
import { isList, objectOrEmpty, textOf } from "../../base/json.ts";
import { ProblemError, placed } from "../../base/problem.ts";
import { quoteValue } from "../../base/quote.ts";
import { type Hide, percentDecoded, withoutCredentials } from "../../base/secrets/credentials.ts";
import { MASK } from "../../base/secrets/secrets.ts";
import { suggest } from "../../base/words.ts";
import { formatPath } from "../../language/query/json-path.ts";
import { valueAt } from "../../language/schema/generate/paths.ts";
import type { Scope } from "../../language/template/scope.ts";
import type { ValueTemplate } from "../../language/template/value.ts";
import { placeOf } from "../../language/yaml/node.ts";
import type { Reader } from "../../language/yaml/readers.ts";
import { record } from "../../language/yaml/readers.ts";
import { jsonValue } from "../../language/yaml/template-readers.ts";
import { asTruth } from "./errors.ts";
import { JsonMatcher } from "./json-match.ts";
import type { Wanted } from "./wanted.ts";
import { ANYTHING, isWantedFields, isWantedList, shownWanted, Untyped, wantedOf } from "./wanted.ts";

/** A symbol, so that no expression or report sees it. */
export const IS_ARGUMENT: unique symbol = Symbol("is an argument");

export type ApiRequest = {
  readonly api: string;
  readonly method: string;
  /** As it was sent, and so still encoded. */
  readonly path: string;
  /** A parameter that comes several times is a list, here and in `form`. */
  readonly query: JsonObject;
  /** By their names in lower case. */
  readonly headers: JsonObject;
  readonly body: string;
  /** Null where the body is no JSON, or no form. */
  readonly json: Json;
  readonly form: JsonObject | null;
  /** Whether the server gave it up before its answer came. */
  aborted: boolean;
  /** Whether a value that looks random comes from the step's arguments, and so is an id rather than a credential. */
  readonly [IS_ARGUMENT]?: (value: string) => boolean;
};

export interface RequestPattern {
  /** Decoded, apart from the wildcards. */
  readonly segments?: readonly (string | typeof ONE | typeof ANY)[];
  readonly path?: string;
  /** What the request's other fields are held to. */
  readonly fields: Readonly<Record<string, Wanted>>;
}

const ONE: unique symbol = Symbol("*");
const ANY: unique symbol = Symbol("**");
/** Stands in for a star while a path is filled in, since `| url` would encode its escape again. */
const STAR = "\ue000";
const SHAPE = "METHOD /path, or a map such as { method: GET, path: /users/* }";
const FIELDS = ["api", "method", "path", "query", "headers", "json", "form", "body"];
const matcher = new JsonMatcher();

export function parametersOf(pairs: Iterable<readonly [string, string]>): JsonObject {
  const groups = Map.groupBy(pairs, ([name]) => name);
  return Object.fromEntries(
    groups.entries().map(([name, all]) => [name, all.length === 1 ? (all[0]?.[1] ?? "") : all.map(([, text]) => text)]),
  );
}

export function queryText(parameters: JsonObject): string {
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    (isList(value) ? value : [value]).map((item): [string, string] => [name, textOf(item)]),
  );
  return new URLSearchParams(pairs).toString();
}

/** A path is split before it is decoded, so that `group%2Fproject` stays one segment. */
export function segmentsOf(path: string): string[] {
  return path.split("/").map(percentDecoded);
}

/** A placeholder that stands for a whole map or list spells it as JSON. */
export function spelledBy(wanted: Wanted): Wanted {
  const data = wanted instanceof Untyped ? wanted.as(null) : wanted;
  return isWantedList(data) || isWantedFields(data) || !(wanted instanceof Untyped) ? data : wanted.as("");
}

/** Parameters and headers are text, however a rondo writes them. */
function asText(wanted: Wanted): Wanted {
  if (wanted === ANYTHING) return wanted;
  if (wanted instanceof Untyped) return wanted.as("");
  if (!isWantedList(wanted)) return textOf(shownWanted(wanted));
  return wanted.length === 1 ? asText(wanted[0] as Wanted) : wanted.map(asText);
}

function fieldOf(name: string, wanted: Wanted): Wanted {
  if (name === "json") return wanted;
  if (name === "aborted") return asTruth(name)(String(asText(wanted)));
  if (name === "body") return wanted instanceof Untyped ? wanted.as("") : textOf(shownWanted(wanted));
  if (name === "api") return String(asText(wanted)).trim();
  if (name === "method") return String(asText(wanted)).trim().toUpperCase();
  const map = spelledBy(wanted);
  if (!isWantedFields(map))
    throw new ProblemError({ message: `${name} must be a map, not ${quoteValue(shownWanted(wanted))}` });
  const keyOf = (key: string): string => (name === "headers" ? key.toLowerCase() : key);
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [keyOf(key), asText(value)]));
}

/** Throws a ProblemError for a value that could never work. `extra` are the keys that it may have besides the usual. */
export function requestPatternOf(
  value: Wanted,
  scope: Scope | undefined,
  extra: readonly string[] = [],
): RequestPattern {
  const given = spelledBy(value);
  const [, method, rest] = (typeof given === "string" && /^\s*([a-z-]+)\s+(\S.*?)\s*$/is.exec(given)) || [];
  const written: Wanted = method && rest ? { method, path: rest } : given;
  if (!isWantedFields(written) || Object.keys(written).length === 0)
    throw new ProblemError({ message: `a request must be ${SHAPE}, not ${quoteValue(shownWanted(given))}` });
  const fields: Record<string, Wanted> = {};
  for (const [name, wanted] of Object.entries(written)) {
    if (!FIELDS.includes(name) && !extra.includes(name))
      throw new ProblemError({ message: `a request has no key "${name}"`, hint: suggest(name, FIELDS, "keys") });
    if (wanted !== ANYTHING && name !== "path") fields[name] = fieldOf(name, wanted);
  }
  if (scope && fields.api !== undefined && !scope.source.builtins(`apis.${String(fields.api)}.url`))
    throw new ProblemError({ message: `no API is named "${String(fields.api)}"` });
  if (written.path === undefined || written.path === ANYTHING) return { fields };

  const [path = "", query] = String(asText(written.path)).split(/\?(.*)/s);
  if (!path.startsWith("/")) {
    const hint = path.includes("://") ? "give only the path here, and the host as the API's origin" : undefined;
    throw new ProblemError({ message: `a path must start with /, not ${quoteValue(path)}`, hint });
  }
  if (query) fields.query = { ...parametersOf(new URLSearchParams(query)), ...(fields.query as JsonObject) };
  const segments = path.split("/").map((raw) => (raw === "*" ? ONE : raw === "**" ? ANY : percentDecoded(raw)));
  return { path, segments, fields };
}

/** Fills a pattern in for one row. A key that holds just `*` or `**` is no wildcard inside a longer path. */
export function wantedRequest(value: ValueTemplate, scope: Scope): Wanted {
  const wanted = wantedOf(value, scope);
  const path = value.kind === "map" ? value.entries.find(([name]) => name === "path")?.[1] : value;
  if (path?.kind !== "text" || path.template.isWhole) return wanted;
  const literal = path.template.placeholders.reduce((outer, { name }) => {
    const text = outer.find(name)?.value;
    return text === "*" || text === "**" ? outer.with(name, { value: STAR.repeat(text.length) }) : outer;
  }, scope);
  if (literal === scope) return wanted;
  const text = path.template.render(literal).replaceAll(STAR, "%2A").replaceAll(encodeURIComponent(STAR), "%2A");
  return path === value ? text : { ...(wanted as JsonObject), path: text };
}

/** Reads a pattern, and checks at once what needs no row. */
export function patternReader(extra: readonly string[] = []): Reader<ValueTemplate> {
  const keys = record("a request", Object.fromEntries([...FIELDS, ...extra].map((name) => [name, jsonValue])));
  return {
    schema: { anyOf: [keys.schema, { type: "string" }] },
    read(node, key) {
      if (node.kind === "map") keys.read(node, key);
      const value = jsonValue.read(node, key);
      if (value.kind === "literal")
        placed(
          () => placeOf(node),
          () => requestPatternOf(value.value, undefined, extra),
        );
      return value;
    },
  };
}

function pathMatches({ segments }: RequestPattern, path: string): boolean {
  if (!segments) return true;
  const found = segmentsOf(path);
  // Each `**` takes as little as it can, and only the last one is ever widened.
  let [wantedAt, foundAt, anyAt, taken] = [0, 0, -1, 0];
  while (foundAt < found.length) {
    const wanted = segments[wantedAt];
    if (wanted === ANY) [anyAt, taken] = [wantedAt++, foundAt];
    else if (wanted === found[foundAt] || (wanted === ONE && found[foundAt] !== ""))
      [wantedAt, foundAt] = [wantedAt + 1, foundAt + 1];
    else if (anyAt < 0) return false;
    else [wantedAt, foundAt] = [anyAt + 1, ++taken];
  }
  return segments.slice(wantedAt).every((wanted) => wanted === ANY);
}

export function requestMatches(pattern: RequestPattern, request: ApiRequest): boolean {
  return matcher.matches(pattern.fields, request) && pathMatches(pattern, request.path);
}

export function sparingArguments(request: Partial<ApiRequest>, hide: Hide): Hide {
  return (value, isGuessed) => (isGuessed && request[IS_ARGUMENT]?.(value) ? value : hide(value));
}

/** A copy of a request, or of a part of one, in which `replace` has replaced each credential. */
export function maskedRequest(request: JsonObject, replace: Hide = () => MASK): JsonObject {
  const hide = sparingArguments(request, replace);
  const { query, headers, form, json, body } = request;
  const masked: Record<string, Json> = { ...request };
  if (query) masked.query = withoutCredentials(query, "parameter", hide);
  if (headers) masked.headers = withoutCredentials(headers, "header", hide);
  if (form) masked.form = withoutCredentials(form, "parameter", hide);
  if (json) masked.json = withoutCredentials(json, "field", hide);
  // The text of such a body holds the same credentials.
  if (form || (json && typeof json === "object")) delete masked.body;
  else if (body) masked.body = withoutCredentials(body, "field", hide);
  return masked;
}

/** One line, with no credential in it. */
export function requestLine(request: ApiRequest): string {
  const { query, form, json, body } = maskedRequest(request);
  const search = queryText(objectOrEmpty(query));
  const content = body ?? (form ? queryText(objectOrEmpty(form)) : JSON.stringify(json));
  const parts = [request.method, `${request.path}${search && `?${search}`}`, content, request.aborted && "(aborted)"];
  return parts.filter(Boolean).join(" ");
}

export function patternLine({ path, fields }: RequestPattern): string {
  const { method, ...others } = maskedRequest(shownWanted(fields) as JsonObject);
  return [method, path, Object.keys(others).length > 0 && JSON.stringify(others)].filter(Boolean).join(" ");
}

export interface Mismatch {
  /** How the request differs, a clause each. */
  readonly clauses: readonly string[];
  /** Smaller for a nearer miss. */
  readonly distance: number;
}

export function mismatchOf(pattern: RequestPattern, request: ApiRequest): Mismatch {
  const [shownRequest, shownFields] = [request, shownWanted(pattern.fields) as JsonObject].map((each) => ({
    body: MASK,
    ...maskedRequest(each),
  }));
  const clauses = matcher.differences(pattern.fields, request).map(({ path }) => {
    const [found, wanted] = [shownRequest, shownFields].map((root) => JSON.stringify(valueAt(root, path)));
    const where = formatPath(path);
    if (found === undefined || (found === "null" && path.length === 1)) return `it has no ${where}`;
    return found === wanted ? `its ${where} differs` : `its ${where} is ${found}, not ${wanted}`;
  });
  if (pathMatches(pattern, request.path)) return { clauses, distance: Math.min(clauses.length, 5) };
  const found = segmentsOf(request.path);
  const shared = pattern.segments?.filter((each) => typeof each === "string" && found.includes(each)).length ?? 0;
  const longest = Math.max(found.length, pattern.segments?.length ?? 0);
  return {
    clauses: [`its path is ${request.path}, not ${pattern.path}`, ...clauses],
    distance: 6 + (longest - shared) + Math.min(clauses.length, 5) / 10,
  };
}

/** The item with the smallest mismatch, and of those the first. */
export function nearestBy<T>(items: readonly T[], mismatch: (item: T) => Mismatch): [T, Mismatch] | undefined {
  return items.map((item): [T, Mismatch] => [item, mismatch(item)]).sort(([, a], [, b]) => a.distance - b.distance)[0];
}
