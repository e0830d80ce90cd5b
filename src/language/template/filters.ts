import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { isList, isObject, type Json, sameJson, textOf, tryParseJson } from "../../base/json.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { type Place, ProblemError } from "../../base/problem.ts";
import { quoteValue } from "../../base/quote.ts";
import { reasonOf } from "../../base/system/errno.ts";
import { quotePattern } from "../../base/words.ts";
import { whyNotJson } from "../query/json-in-text.ts";
import { type Binding, folderOf, isBlankCell, readTyped, typedValueOf } from "./scope.ts";

/** Fills the placeholders of a text that is a value itself. Undefined where `optional` leaves it out. */
type FillText = (text: string) => Binding | undefined;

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

/** Set only while `filesReadBy` runs. */
let onRead: ((file: string) => void) | undefined;

let reads = 0;

/** How often `| file` has read. A value during whose making this rose holds only for now. */
export function fileReads(): number {
  return reads;
}

/** The files that `| file` asks for during this work, which must be synchronous. */
export function filesReadBy(work: () => void): string[] {
  const files: string[] = [];
  onRead = (file) => files.push(file);
  try {
    work();
  } finally {
    onRead = undefined;
  }
  return files;
}

function readBytes(file: string, place: Place | undefined): Buffer {
  try {
    const stats = statSync(file);
    if (!stats.isFile() && !stats.isDirectory()) throw new Error("it is no regular file");
    if (stats.size > LIMITS.fileBytes)
      throw new Error(`it is larger than the limit of ${formatBytes(LIMITS.fileBytes)}`);
    return readFileSync(file);
  } catch (error) {
    throw new ProblemError({ message: `cannot read ${file}: ${reasonOf(error)}`, place });
  }
}

/** The content of the file that a value names. It is read anew each time, since a server may have written it. */
function fileNamedBy(binding: Binding, placeholderPlace: Place | undefined): Binding {
  const path = textOf(binding.value).trim();
  const place = binding.cell?.origin ?? placeholderPlace;
  if (path === "") throw new ProblemError({ message: "the path for file is empty", place });
  const file = isAbsolute(path) ? path : join(folderOf(binding) ?? dirname(placeholderPlace?.file ?? "."), path);
  reads++;
  onRead?.(file);
  const { cell, draft } = binding;
  if (cell?.column.isUnfinished && draft === undefined && !existsSync(file)) return { value: "", cell };
  const bytes = draft === undefined ? readBytes(file, place) : Buffer.from(draft);
  let text: string | undefined;
  return {
    bytes,
    // Decoded only on demand, so that `| base64` can take any file.
    get value(): string {
      try {
        text ??= new TextDecoder("utf-8", { fatal: true }).decode(bytes);
        return text;
      } catch {
        const hint = "save it as UTF-8, or send its bytes with | file | base64";
        throw new ProblemError({ message: `${file} is not UTF-8 text`, place, hint });
      }
    },
  };
}

/** The template that a filter stands in. */
export interface FilterContext {
  locate(): Place | undefined;
  readonly fillText: FillText;
}

export interface Filter {
  /** The filter is written with a text after its name, as in `default "x"`. */
  readonly takesText?: boolean;
  /** With this filter, a missing key is not an error. */
  readonly sparesMissing?: boolean;
  /** The filter rejects some values, so every row's value is tried before the first call. */
  readonly mayReject?: boolean;
  /** Takes undefined for a missing key, and gives undefined to leave the value out. */
  apply(binding: Binding | undefined, text: string, context: FilterContext): Binding | undefined;
}

function isEmpty(binding: Binding | undefined): boolean {
  return binding === undefined || binding.value === "";
}

/** A filter that makes new text. A value that only a real run can tell passes through unchanged. */
function rewriting(rewrite: (binding: Binding) => string): Filter {
  return {
    apply: (binding) => (binding && !binding.pending ? { value: rewrite(binding), cell: binding.cell } : binding),
  };
}

/** A filter that reads a meaning into a value. A blank cell has none, and so still switches its check off. */
function reading(read: (binding: Binding, context: FilterContext) => Binding | undefined): Filter {
  return {
    mayReject: true,
    apply: (binding, _text, context) =>
      binding && !binding.pending && !isBlankCell(binding) ? read(binding, context) : binding,
  };
}

function parsed(binding: Binding, context: FilterContext): Binding {
  const { cell, parts } = binding;
  const read = readTyped(binding);
  const text = textOf(binding.value);
  const value = read === undefined ? tryParseJson(text) : read;
  // Without its cell, a JSON string that is blank is a value like any other.
  if (value !== undefined) return { value, exact: true, parts, cell: typeof value === "string" ? undefined : cell };
  throw new ProblemError({
    message: `${cell ? `column "${cell.column.name}"` : "the key"} holds ${quoteValue(text)}, which | value cannot read as JSON: ${whyNotJson(text)}`,
    place: cell?.origin ?? context.locate(),
    hint: "in JSON, a string stands in double quotes",
  });
}

const parsing = reading(parsed);

/** Each filter is registered as the Handlebars helper of the same name. */
export const FILTERS: ReadonlyMap<string, Filter> = new Map<string, Filter>([
  ["url", rewriting(({ value }) => encodeURIComponent(textOf(value).toWellFormed()))],
  ["json", rewriting(({ value }) => JSON.stringify(value))],
  ["regex", rewriting(({ value }) => quotePattern(textOf(value)))],
  [
    "base64",
    rewriting((binding) => Buffer.from(binding.bytes ?? Buffer.from(textOf(binding.value))).toString("base64")),
  ],
  [
    "default",
    { takesText: true, sparesMissing: true, apply: (binding, text) => (isEmpty(binding) ? { value: text } : binding) },
  ],
  ["optional", { sparesMissing: true, apply: (binding) => (isEmpty(binding) ? undefined : binding) }],
  [
    "text",
    {
      apply: (binding) =>
        binding && { ...binding, value: textOf(binding.value), exact: true, original: undefined, parts: undefined },
    },
  ],
  [
    "value",
    {
      ...parsing,
      apply: (binding, text, context) =>
        binding && isBlankCell(binding) ? { ...binding, isAbsent: true } : parsing.apply(binding, text, context),
    },
  ],
  ["expand", reading((binding, context) => expanded(binding, context.fillText))],
  ["file", reading((binding, context) => fileNamedBy(binding, context.locate()))],
]);
