import type { HelperDelegate } from "handlebars";
import { isList, isObject, type Json, member, textOf, typeOf } from "../../model/json.ts";
import { LIMITS } from "../../model/limits.ts";
import { ProblemError } from "../../model/problem.ts";
import { grouped } from "../../model/words.ts";
import { parseData } from "../../query/data.ts";
import { whyNotJson } from "../../query/text/not-json.ts";
import { readTyped } from "../cell-types.ts";
import { bindingIn, type HelperOptions, KeyValue, type Rendering } from "../helpers.ts";

type Input = KeyValue | Json | undefined;

/** A name: a field of the item at hand, if there is one that has it, or else a key. */
function named(item: Json | undefined, name: string, mayBeMissing: boolean, { data }: HelperOptions): KeyValue {
  const { rendering } = data;
  const field = name.split(".").reduce(member, item);
  const binding = field === undefined ? rendering.scope.find(name) : { value: field };
  if (binding?.pending) rendering.pending = true;
  if (binding || mayBeMissing) return new KeyValue(binding);
  const message = `no ${item === undefined ? "key" : "field or key"} named "${name}"`;
  throw new ProblemError({ message, place: rendering.locate(name), hint: rendering.scope.explain(name) });
}

/** A field of a block parameter or of `this`, which no key stands in for. */
function field(item: Json | undefined, name: string, mayBeMissing: boolean, { data }: HelperOptions): Input {
  const value = name.split(".").reduce(member, item);
  if (value !== undefined || mayBeMissing) return value;
  throw new ProblemError({ message: `the item has no field "${name}"`, place: data.rendering.locate(name) });
}

function shown(input: Input): string {
  const binding = bindingIn(input);
  return binding ? textOf(binding.value) : "";
}

/** Text counts as what it spells, so that the cells `false`, `0` and `[]` are false. */
function truth(input: Input): boolean {
  const binding = bindingIn(input);
  if (!binding || binding.pending) return false;
  const read = readTyped(binding);
  if (read === undefined) return textOf(binding.value).trim() !== "";
  return typeOf(read) === "number" ? Number(textOf(read)) !== 0 : isList(read) ? read.length > 0 : Boolean(read);
}

/** The list or object that `each`, `with` and `lookup` look into. Undefined for a blank. */
function contents(input: Input, { data }: HelperOptions): Json | undefined {
  const binding = bindingIn(input);
  const text = binding && !binding.pending && binding.value !== null ? textOf(binding.value) : "";
  if (!binding || text.trim() === "") return undefined;
  const value = typeof binding.value === "string" ? parseData(text) : binding.value;
  if (isList(value) || isObject(value)) return value;
  throw new ProblemError({
    message: `the template needs a JSON list or object here${value === undefined ? `, but ${whyNotJson(text)}` : ""}`,
    actual: text,
    place: binding.cell?.origin ?? data.rendering.locate(),
  });
}

const turnsTaken = new WeakMap<Rendering, number>();

/** The contents that `each` goes through. Blocks inside blocks multiply their turns, so those are counted. */
function items(input: Input, options: HelperOptions): Json | undefined {
  const { rendering } = options.data;
  const value = contents(input, options);
  const turns = (turnsTaken.get(rendering) ?? 0) + Object.keys(value ?? []).length;
  turnsTaken.set(rendering, turns);
  if (turns <= LIMITS.templateTurns) return value;
  const message = `the template's each blocks take more turns than the limit of ${grouped(LIMITS.templateTurns)}`;
  throw new ProblemError({ message, place: rendering.locate() });
}

/** What a user's template is rewritten to call. The spaces in their names keep them apart from any key's. */
export const BLOCK_HELPERS = {
  "refrain named": named,
  "refrain field": field,
  "refrain shown": shown,
  "refrain truth": truth,
  "refrain contents": contents,
  "refrain items": items,
} satisfies Record<string, HelperDelegate>;
