// Holds a request, or a canned response, to one operation.

import { isList, type Json, type JsonObject, member, textOf, tryParseJson } from "../../base/json.ts";
import { quoteValue } from "../../base/quote.ts";
import { percentDecoded } from "../../base/secrets/credentials.ts";
import { listed, nearest } from "../../base/words.ts";
import { compileSchema, objectionsTo } from "../../language/schema/compile.ts";
import { SchemaNode } from "../../language/schema/schema-node.ts";
import type { Violation } from "../../language/schema/violations.ts";
import { type ApiRequest, parametersOf } from "../../steps/checks/api-request.ts";
import type { ApiResponse } from "../routes.ts";
import type { ApiBreach } from "../traffic.ts";
import type { Body, Media, Operation, Parameter } from "./operation.ts";
import { isJsonType, mediaFor, mediaTypeOf } from "./operation.ts";
import { typed, valueInFields, valueInText } from "./styles.ts";

/** A rule of the description that is broken. */
export interface Flaw {
  readonly part: ApiBreach["part"];
  readonly pointer: string;
  readonly words: string;
}

export function violationsIn(value: Json, schema: JsonObject): Violation[] {
  return objectionsTo(value, compileSchema(schema));
}

/** Text may be read in two ways, and one that fits is enough. */
function violationsInText(value: Json, schema: JsonObject): Violation[] {
  const [asText = [], asData = []] = [true, false].map((keepsText) =>
    violationsIn(typed(value, SchemaNode.of(schema), keepsText), schema),
  );
  return asData.length > 0 ? asText : [];
}

function flawsOf(violations: readonly Violation[], part: Flaw["part"], pointer: string, subject: string): Flaw[] {
  return violations.map((each) => ({
    part,
    pointer,
    words: each.path.length > 0 ? `in ${subject}, ${each.message}` : each.message.replace("the value", subject),
  }));
}

function cookiesOf({ headers }: ApiRequest): JsonObject {
  const pairs = textOf(headers.cookie ?? "").matchAll(/([^\s;=]+)=([^;]*)/g);
  return parametersOf(pairs.map(([, name = "", value = ""]) => [name, percentDecoded(value)] as const));
}

function parameterFlaws(parameter: Parameter, request: ApiRequest, inPath: ReadonlyMap<string, string>): Flaw[] {
  const { name, style, pointer } = parameter;
  const subject = `the ${parameter.in}${/path|query/.test(parameter.in) ? " parameter" : ""} ${name}`;
  const flaw = (words: string): Flaw[] => [{ part: "parameter", pointer, words: `${subject} ${words}` }];
  const node = SchemaNode.of(parameter.schema());
  let value: Json | undefined;
  if (parameter.in === "path" || parameter.in === "header") {
    const text = parameter.in === "path" ? inPath.get(name) : member(request.headers, name.toLowerCase());
    if (text === undefined) return parameter.isRequired && parameter.in === "header" ? flaw("is missing") : [];
    const isSpaced = parameter.in === "header" && node.types.includes("array");
    value = valueInText(isSpaced ? textOf(text).replace(/, +/g, ",") : textOf(text), name, style, node);
    if (value === undefined) return flaw(`must have the style ${style.name}, but is ${quoteValue(text)}`);
  } else {
    const fields = parameter.in === "query" ? request.query : cookiesOf(request);
    if (parameter.mayBeEmpty && member(fields, name) === "") return [];
    value = valueInFields(fields, name, style, node);
    // The keys of an exploded map have no name to be found by.
    const isMap = style.explodes && node.types.includes("object") && node.required.length === 0;
    if (value === undefined) return parameter.isRequired && !isMap ? flaw("is missing") : [];
    if (isList(member(fields, name)) && !style.explodes && !name.endsWith("[]") && node.types.includes("array"))
      return flaw(`must come once, with ${quoteValue(style.delimiter)} between its items`);
  }
  const data = style.name === "json" ? tryParseJson(textOf(value)) : value;
  if (data === undefined) return flaw("must be JSON");
  const violations = (style.name === "json" ? violationsIn : violationsInText)(data, parameter.schema());
  return flawsOf(violations, "parameter", pointer, subject);
}

/** APIs take parameters that they do not describe, so only one that stands in for a described one is a breach. */
function misspeltParameters(operation: Operation, { query }: ApiRequest, ignored: readonly string[]): Flaw[] {
  const described = operation.parameters().filter((each) => each.in === "query");
  const known = described.flatMap(({ name, schema }) => [name, ...SchemaNode.of(schema()).fields]);
  const absent = new Map(described.filter(({ name }) => !Object.hasOwn(query, name)).map((each) => [each.name, each]));
  return Object.keys(query)
    .filter((key) => !key.includes("[") && !known.includes(key) && !ignored.includes(key))
    .flatMap((key): Flaw[] => {
      const meant = absent.get(nearest(key, absent.keys()) ?? "");
      const words = `the query parameter ${key} is not described, but ${meant?.name} is`;
      return meant ? [{ part: "parameter", pointer: meant.pointer, words }] : [];
    });
}

function formValue(form: JsonObject, media: Media): JsonObject {
  const node = SchemaNode.of(media.schema());
  const sent = Object.keys(form).filter((key) => !(key.endsWith(".filename") && Object.hasOwn(form, key.slice(0, -9))));
  const roots = sent.map((key) => (node.fields.includes(key) ? key : key.replace(/(?<=.)\[.*/s, "")));
  return Object.fromEntries(
    [...new Set([...roots, ...node.required])].flatMap((name) => {
      const value = valueInFields(form, name, media.styleOf(name), node.child(name));
      return value === undefined ? [] : [[name, value]];
    }),
  );
}

/** Only JSON and forms are looked into. A body where none is described is let pass. */
function bodyFlaws(body: Body, header: Json | undefined, text: string, form: JsonObject | null): Flaw[] {
  if (body.media.length === 0) return [];
  const type = mediaTypeOf(header);
  const media = mediaFor(body, type);
  const flaw = (words: string): Flaw[] => [{ part: "body", pointer: (media ?? body).pointer, words }];
  if (!media) {
    const types = listed(
      body.media.map((each) => each.type),
      "or",
    );
    return flaw(`the content-type must be ${types}, ${type ? `not ${type}` : "but is missing"}`);
  }
  if (form) return flawsOf(violationsInText(formValue(form, media), media.schema()), "body", media.pointer, "the form");
  if (!isJsonType(type) && !type.endsWith("form-urlencoded") && type !== "multipart/form-data") return [];
  const data = isJsonType(type) ? tryParseJson(text) : undefined;
  if (data === undefined) return flaw(`the body is not ${isJsonType(type) ? "JSON" : "a form"}`);
  return flawsOf(violationsIn(data, media.schema()), "body", media.pointer, "the body");
}

/** `inPath` has the decoded values of the path's parameters. */
export function requestFlaws(
  operation: Operation,
  request: ApiRequest,
  inPath: ReadonlyMap<string, string>,
  ignored: readonly string[],
): Flaw[] {
  const body = operation.requestBody();
  const missing: Flaw = { part: "body", pointer: body.pointer, words: "the body is missing" };
  // A form with no fields is an empty body.
  const isEmptyForm = mediaTypeOf(request.headers["content-type"]).endsWith("form-urlencoded") && body.isRequired;
  const hasBody = request.body !== "" || isEmptyForm;
  return [
    ...misspeltParameters(operation, request, ignored),
    ...operation.parameters().flatMap((parameter) => parameterFlaws(parameter, request, inPath)),
    ...(hasBody ? bodyFlaws(body, request.headers["content-type"], request.body, request.form) : []),
    ...(!hasBody && body.isRequired ? [missing] : []),
  ];
}

export function responseFlaws(operation: Operation, { status, headers, body }: ApiResponse, hasBody: boolean): Flaw[] {
  const responses = operation.responses();
  const described = responses.get(String(status)) ?? responses.get("2XX") ?? responses.get("DEFAULT");
  if (!described) {
    const words = `the status must be ${listed(
      [...responses.keys()].filter((key) => /^\d/.test(key)),
      "or",
    )}, not ${status}`;
    return responses.size > 0 ? [{ part: "body", pointer: `${operation.part.pointer}/responses`, words }] : [];
  }
  if (!hasBody || status === 204) return [];
  const type = headers.find(([name]) => name.toLowerCase() === "content-type")?.[1];
  if (body.length > 0) return bodyFlaws(described, type, body.toString(), null);
  // Many descriptions give an empty response as JSON of any kind.
  const needsBody =
    described.media.length > 0 &&
    described.media.every(({ type, schema }) => {
      const node = SchemaNode.of(schema());
      return isJsonType(type) && (node.fields.length > 0 || node.types.includes("array"));
    });
  return needsBody ? [{ part: "body", pointer: described.pointer, words: "the body is missing" }] : [];
}
