// Makes an operation's response, a successful one where it has any. It is the same every time.

import { isList, isObject, type Json, type JsonObject, textOf } from "../../base/json.ts";
import { formsOf, isOfForm, keywordValues, suggestedValues } from "../../language/schema/generate/forms.ts";
import { draw } from "../../language/schema/generate/patterns.ts";
import { fieldsOf, plainValue, rootSlot, type Slot, slotIn } from "../../language/schema/generate/plain.ts";
import { randomValue } from "../../language/schema/generate/random.ts";
import { SchemaNode } from "../../language/schema/schema-node.ts";
import type { ApiResponse } from "../routes.ts";
import { violationsIn } from "./breaches.ts";
import { isJsonType, type Media, mediaFor, mediaTypeOf, type Operation } from "./operation.ts";

const DEEPEST = 6;
const DRAWS = 50;
const MORE_PAGES = /^(?:has_?(?:more|next)\w*|more|is_?truncated)$/i;
const NEXT_PAGE = /^(?:@odata\.)?next|cursor$|^continuation/i;

/** Has the optional fields too, since a real API sends them and many descriptions require none. */
function fullValue(slot: Slot): Json {
  const plain = plainValue(slot);
  const form = formsOf(slot.node).find((each) => isOfForm(plain, each));
  if (form?.choices?.includes(true) && /^(?:ok|success)$/.test(slot.name)) return true;
  if (!form || form.choices || slot.depth >= DEEPEST || slot.spare < 1 || suggestedValues(slot.node).includes(plain))
    return plain;
  const inner = (key: string | number, count: number): Json =>
    fullValue(slotIn(form, { ...slot, spare: slot.spare / count }, key));
  if (isList(plain)) return plain.length === 1 ? [inner(0, 1)] : plain;
  if (!isObject(plain)) return plain;
  const isSent = (name: string): boolean =>
    Object.hasOwn(plain, name) ||
    !(/^errors?$/.test(name) || keywordValues(form.node.child(name), "writeOnly").includes(true));
  const names = fieldsOf(form).filter(isSent);
  return { ...plain, ...Object.fromEntries(names.map((name) => [name, inner(name, names.length)])) };
}

/** With `end` for each pointer to a further page. A server that follows those would never finish. */
function asLastPage(value: Json, end: Json | undefined, depth = 0): Json {
  if (!isObject(value) || depth > 2) return value;
  const fields = Object.entries(value).map(([name, field]) => {
    if (field === true && MORE_PAGES.test(name)) return [name, false];
    return [name, field && NEXT_PAGE.test(name) ? end : asLastPage(field, end, depth + 1)];
  });
  return Object.fromEntries(fields.filter(([, field]) => field !== undefined));
}

function* candidatesFor(media: Media, schema: JsonObject): Generator<Json> {
  const slot = rootSlot(SchemaNode.of(schema), { word: "a", emptyListDepth: DEEPEST, prefersDefault: false });
  yield* media.examples();
  if (slot.node.types.length === 0 && slot.node.fields.length === 0 && isJsonType(media.type)) yield {};
  yield fullValue(slot);
  yield plainValue(slot);
  yield* draw(randomValue(slot, []), 1, DRAWS);
}

/** The first example that fits its own schema, or else a value that is made to. */
function bodyOf(media: Media): string {
  const [example] = media.examples();
  if (!isJsonType(media.type) && typeof example === "string") return example;
  const schema = media.schema();
  const valid = candidatesFor(media, schema)
    .flatMap((value) => [...[null, undefined, ""].map((end) => asLastPage(value, end)), value])
    .find((value) => violationsIn(value, schema).length === 0);
  const value = valid === undefined ? (example ?? {}) : valid;
  return isJsonType(media.type) ? JSON.stringify(value) : textOf(value);
}

const bodies = new WeakMap<Media, string>();

export function describedResponse(operation: Operation, accept: Json | undefined): ApiResponse {
  const responses = operation.responses();
  const statuses = [...responses.keys()].sort();
  const key =
    [/^2/, /^DEFAULT$/, /^[3-5]\d\d$/].flatMap((kind) => statuses.filter((status) => kind.test(status)))[0] ?? "";
  const status = /^\d{3}$/.test(key) ? Number(key) : 200;
  const body = responses.get(key);
  const wanted = [
    ...textOf(accept ?? "")
      .split(",")
      .map(mediaTypeOf),
    "application/json",
  ];
  const chosen = body && wanted.filter((type) => /^[^*]+$/.test(type)).flatMap((type) => mediaFor(body, type) ?? []);
  const media = chosen?.[0] ?? body?.media[0];
  if (!media || status === 204) return { status, headers: [], body: "" };
  const type = media.type === "*/*" ? "application/json" : media.type.replace("*", "octet-stream");
  return {
    status,
    headers: [["content-type", type]],
    body: bodies.getOrInsertComputed(media, () => bodyOf({ ...media, type })),
  };
}
