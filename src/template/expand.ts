import { isList, isObject, type Json, sameJson, textOf, tryParseJson } from "../model/json.ts";
import { type Binding, folderOf, typedValueOf } from "./scope.ts";

/** Fills the placeholders of a text that is a value itself. Undefined where `optional` leaves it out. */
export type FillText = (text: string) => Binding | undefined;

const MAY_HOLD_PLACEHOLDER = /<<|\{\{/;

/** Filled one string at a time, so that no value can break the JSON around it. */
function expandedJson(value: Json, fill: FillText): Binding | undefined {
  if (typeof value === "string" && MAY_HOLD_PLACEHOLDER.test(value)) return fill(value);
  if (!isList(value) && !isObject(value)) return { value, exact: true };
  const entries = Object.entries(value).flatMap(([key, child]) => {
    const part = expandedJson(child, fill);
    return part ? [[key, part] as const] : [];
  });
  const pending = entries.some(([, part]) => part.pending);
  if (isObject(value))
    return {
      value: Object.fromEntries(entries.map(([key, part]) => [key, typedValueOf(part)])),
      parts: new Map(entries),
      pending,
    };
  const parts = entries.map(([, part]) => part);
  return { value: parts.map(typedValueOf), parts, pending };
}

/** What `| expand` makes of a value: its placeholders filled, once. */
export function expanded(binding: Binding, fill: FillText): Binding | undefined {
  const { value } = binding;
  const data = typeof value === "string" ? tryParseJson(value) : value;
  if (!isList(data) && !isObject(data)) {
    const filled = typeof value === "string" && MAY_HOLD_PLACEHOLDER.test(value) ? fill(value) : binding;
    return filled && filled !== binding ? { ...filled, folder: filled.folder ?? folderOf(binding) } : filled;
  }
  const filled = expandedJson(data, fill) as Binding;
  if (sameJson(filled.value, data) && !filled.pending) return binding;
  // Text stays text, for an argument that wants its JSON as a string.
  return { ...filled, value: typeof value === "string" ? textOf(filled.value) : filled.value, cell: binding.cell };
}
