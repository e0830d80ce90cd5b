import { isList, isObject, type Json, setField, textOf, tryParseJson } from "../../base/json.ts";
import { type Binding, isBlankCell, readTyped, type Scope } from "../../language/template/scope.ts";
import { isAllBlank, type ValueTemplate } from "../../language/template/value.ts";

/** Stands where a blank cell has switched a field off. */
export const ANYTHING: unique symbol = Symbol("anything");

/** Text from a cell or a key. It has no type of its own, and is compared as the type that is found in its place. */
export class Untyped {
  constructor(readonly binding: Binding) {}

  as(found: Json | undefined): Json {
    const { binding } = this;
    const typed = typeof found === "string" ? textOf(binding.value) : readTyped(binding);
    return typed === undefined ? binding.value : typed;
  }
}

/** What a value is held to. Plain JSON is one as it stands. */
export type Wanted = Json | typeof ANYTHING | Untyped | readonly Wanted[] | WantedFields;

interface WantedFields {
  readonly [key: string]: Wanted;
}

export function isWantedList(wanted: Wanted): wanted is readonly Wanted[] {
  return Array.isArray(wanted);
}

export function isWantedFields(wanted: Wanted): wanted is WantedFields {
  return isObject(wanted) && !(wanted instanceof Untyped);
}

function wantedFor(binding: Binding | undefined): Wanted {
  if (!binding || isBlankCell(binding)) return ANYTHING;
  const { parts } = binding;
  if (parts instanceof Map) return Object.fromEntries([...parts].map(([key, part]) => [key, wantedFor(part)]));
  if (parts) return parts.map(wantedFor);
  return binding.exact ? binding.value : new Untyped(binding);
}

/** Fills a rondo's JSON in for one row. */
export function wantedOf(value: ValueTemplate, scope: Scope): Wanted {
  switch (value.kind) {
    case "literal":
      return value.value;
    case "text":
      return wantedFor(value.template.bind(scope));
    case "list":
      return value.items.map((item) => wantedOf(item, scope));
    case "map": {
      if (isAllBlank(value, scope)) return ANYTHING;
      const fields: Record<string, Json> = {};
      for (const [key, child] of value.entries) setField(fields, key, wantedOf(child, scope) as Json);
      return fields;
    }
  }
}

/** As JSON for a message. Fields that are switched off are left out. */
export function shownWanted(wanted: Wanted): Json {
  if (wanted === ANYTHING) return null;
  if (wanted instanceof Untyped) {
    const spelled = tryParseJson(textOf(wanted.binding.value));
    return spelled === undefined ? wanted.binding.value : spelled;
  }
  if (isList(wanted)) return wanted.map(shownWanted);
  if (!isWantedFields(wanted)) return wanted as Json;
  const fields = Object.entries(wanted).filter(([, child]) => child !== ANYTHING);
  return Object.fromEntries(fields.map(([key, child]) => [key, shownWanted(child)]));
}
