// Routes and APIs as a rondo writes them, and with a row's values in.

import { asDuration } from "../base/duration.ts";
import type { Json } from "../base/json.ts";
import { isList, isObject, textOf, tryParseJson } from "../base/json.ts";
import type { Place } from "../base/problem.ts";
import { ProblemError, placed } from "../base/problem.ts";
import { quoteValue } from "../base/quote.ts";
import { suggest } from "../base/words.ts";
import { whyNotJson } from "../language/query/json-in-text.ts";
import { isPending } from "../language/template/references.ts";
import { isBlankCell, type Scope, typedValueOf } from "../language/template/scope.ts";
import type { Setting } from "../language/template/setting.ts";
import type { Template } from "../language/template/template.ts";
import type { ValueTemplate } from "../language/template/value.ts";
import { fillValue } from "../language/template/value.ts";
import { mistake, placeOf } from "../language/yaml/node.ts";
import type { Reader } from "../language/yaml/readers.ts";
import { choiceOf, described, either, listOf, mapped, record } from "../language/yaml/readers.ts";
import { jsonValue, setting } from "../language/yaml/template-readers.ts";
import type { RequestPattern } from "../steps/checks/api-request.ts";
import { patternLine, patternReader, requestPatternOf, wantedRequest } from "../steps/checks/api-request.ts";
import { asTruth } from "../steps/checks/errors.ts";
import { ANYTHING } from "../steps/checks/wanted.ts";

export interface RoutePlan {
  readonly request: ValueTemplate;
  readonly response: ValueTemplate;
  readonly optional?: Setting<boolean>;
  readonly place: Place;
}

export interface ApiPlan {
  readonly routes: readonly RoutePlan[];
  readonly origin?: Setting<string | undefined>;
  readonly upstream?: Setting<string | undefined>;
  /** A HAR file, relative to the file that names it. */
  readonly recording?: Template;
  /** An OpenAPI description, likewise. */
  readonly openapi?: Template;
  /** The requests that are not held to it. */
  readonly undescribed?: readonly ValueTemplate[];
  /** The names of parameters, and the paths into JSON, that change on every call. */
  readonly ignore: readonly string[];
  readonly place: Place;
}

export interface Api {
  readonly name: string;
  readonly plan: ApiPlan;
  /** The keys that fill its settings. */
  readonly scope: Scope;
}

export function recordingFileOf({ plan: { recording }, scope }: Api): string | undefined {
  return recording?.pathTo(recording.render(scope));
}

const FAULTS = ["close", "cut", "hang"] as const;

export interface ApiResponse {
  readonly status: number;
  readonly headers: readonly (readonly [name: string, value: string])[];
  readonly body: string | Buffer;
  readonly delayMs?: number;
  readonly fault?: (typeof FAULTS)[number];
  /** Whether it may break the API's description. */
  readonly isMalformed?: boolean;
  /** The address of the real API, for an answer that it gave. */
  readonly from?: string;
}

export interface Route {
  readonly pattern: RequestPattern;
  /** A sequence, whose last item repeats. */
  readonly responses: readonly ApiResponse[];
  readonly isOptional: boolean;
  readonly place: Place;
}

const RESPONSE_FIELDS = {
  status: described("200 unless given.", jsonValue),
  headers: jsonValue,
  json: described("A body that is sent as JSON.", jsonValue),
  body: described("A body that is sent as it is.", jsonValue),
  delay: described("The wait before the answer, such as 250ms.", jsonValue),
  fault: described("close, cut or hang.", jsonValue),
  malformed: described("true lets it break the API's description.", jsonValue),
};

function statusOf(text: string): number {
  if (/^[2-5]\d\d(?:\.0)?$/.test(text.trim())) return Number(text);
  throw new ProblemError({ message: `status must be a number from 200 to 599, not ${quoteValue(text)}` });
}

export function isValidHeader(name: string, value: string): boolean {
  return /^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[\t -~\x80-\xff]*$/.test(value);
}

function headersOf(given: Json): [string, string][] {
  const map = typeof given === "string" ? tryParseJson(given) : given;
  if (!isObject(map)) throw new ProblemError({ message: `headers must be a map, not ${quoteValue(given)}` });
  return Object.entries(map).flatMap(([name, value]) =>
    (isList(value) ? value : [value]).flatMap((item): [string, string][] => {
      const text = textOf(item);
      if (!isValidHeader(name, text))
        throw new ProblemError({
          message: `the header ${quoteValue(name)} holds a character that HTTP does not allow`,
        });
      return text === "" ? [] : [[name.toLowerCase(), text]];
    }),
  );
}

function responseOf(given: Json): ApiResponse {
  if (!isObject(given))
    throw new ProblemError({ message: `a response must be a map such as { status: 404 }, not ${quoteValue(given)}` });
  const keys = Object.keys(RESPONSE_FIELDS);
  const odd = Object.keys(given).find((key) => !keys.includes(key));
  if (odd) throw new ProblemError({ message: `a response has no key "${odd}"`, hint: suggest(odd, keys, "keys") });
  const { status, json, body, delay, fault, malformed } = given;
  if (json !== undefined && body !== undefined)
    throw new ProblemError({ message: "a response has json or a body, and not both" });
  const headers = headersOf(given.headers ?? {});
  if ((json !== undefined || body !== undefined) && !headers.some(([name]) => name === "content-type"))
    headers.push(["content-type", json === undefined ? "text/plain; charset=utf-8" : "application/json"]);
  return {
    status: status === undefined ? 200 : statusOf(textOf(status)),
    headers,
    body: json === undefined ? textOf(body ?? "") : JSON.stringify(json),
    delayMs: delay === undefined ? undefined : asDuration(textOf(delay)),
    fault: fault === undefined ? undefined : choiceOf("fault", FAULTS, textOf(fault).trim()),
    isMalformed: malformed !== undefined && asTruth("malformed")(textOf(malformed)),
  };
}

/** A cell that is a whole response, or its whole `json`, spells JSON. A blank one leaves its key out. */
function responsesOf(response: ValueTemplate, scope: Scope): ApiResponse[] {
  const filled = fillValue(response, (template, path) => {
    const binding = template.bind(scope);
    const inside = typeof path[0] === "number" ? path.slice(1) : path;
    if (!binding || (inside.length <= 1 && template.isWhole && isBlankCell(binding))) return undefined;
    if (inside[0] === "body") return textOf(binding.value);
    const isSpelled = template.isWhole && (inside.length === 0 || (inside.length === 1 && inside[0] === "json"));
    const value = typedValueOf(binding);
    if (!isSpelled || typeof value !== "string" || (binding.exact && inside.length > 0)) return value;
    const data = tryParseJson(value);
    if (data !== undefined) return data;
    const hint = inside.length > 0 ? "to send text that is not JSON, write body" : 'write it as {"status": 404}';
    throw new ProblemError({ message: `${quoteValue(value)} is not JSON: ${whyNotJson(value)}`, hint });
  });
  return filled === undefined ? [] : (isList(filled) ? filled : [filled]).map(responseOf);
}

/** Leaves out the routes whose response is a blank cell. Throws a ProblemError for a value that could never work. */
export function resolveRoutes(plans: readonly RoutePlan[], scope: Scope): Route[] {
  return plans.flatMap((plan) =>
    placed(
      () => plan.place,
      () => {
        const responses = responsesOf(plan.response, scope);
        if (responses.length === 0) return [];
        const request = wantedRequest(plan.request, scope);
        const pattern = requestPatternOf(request === ANYTHING ? "" : request, scope);
        return [{ pattern, responses, isOptional: plan.optional?.resolve(scope) ?? false, place: plan.place }];
      },
    ),
  );
}

/** The routes that hold no value which only a run can tell. */
export function previewRoutes(plans: readonly RoutePlan[], scope: Scope): Route[] {
  const known = plans.filter((plan) => !isPending(plan, scope));
  return resolveRoutes(known, scope);
}

const responseKeys = record("a response", RESPONSE_FIELDS);

const response: Reader<ValueTemplate> = {
  schema: { anyOf: [responseKeys.schema, { type: "string" }] },
  read(node, key) {
    if (node.kind === "map") responseKeys.read(node, key);
    const value = jsonValue.read(node, key);
    if (value.kind === "literal")
      placed(
        () => placeOf(node),
        () => responseOf(value.value),
      );
    return value;
  },
};

const responses: Reader<ValueTemplate> = either(
  "list",
  mapped(listOf(response), (items, node): ValueTemplate => {
    if (items.length === 0) throw mistake(node, "response is an empty list");
    return { kind: "list", items };
  }),
  response,
);

function routesReader(ofStep: boolean): Reader<RoutePlan[]> {
  const fields = {
    request: described("METHOD /path, or a map. What it does not name is free.", patternReader()),
    response: described("The answer, or a list of them whose last repeats.", responses),
  };
  const optional = described("true lets it go unused.", setting(asTruth("optional")));
  const keys = record("a route", { ...fields, optional });
  return listOf(
    mapped(
      ofStep ? keys : { ...keys, schema: record("a route", fields).schema },
      ({ values: { request, response, optional }, node, blame }) => {
        if (!request || !response) throw mistake(node, `a route needs a ${request ? "response" : "request"}`);
        if (optional && !ofStep)
          throw blame("optional", "optional has no effect on an API's route, which may go unused");
        return { request, response, optional, place: placeOf(node) };
      },
    ),
  );
}

export const stepRoutes: Reader<RoutePlan[]> = routesReader(true);
export const apiRoutes: Reader<RoutePlan[]> = routesReader(false);

/** For a dry run. */
export function routeLine({ pattern, responses }: Route): string {
  return `route ${patternLine(pattern)} → ${responses.map(({ fault, status }) => fault ?? status).join(", ")}`;
}
