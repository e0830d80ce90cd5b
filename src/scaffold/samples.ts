import { isList, type Json, type JsonObject } from "../model/json.ts";
import { formatSamples } from "../schema/format-samples.ts";
import { formsOf } from "../schema/generate/forms.ts";
import { smallestOf } from "../schema/generate/sizes.ts";
import type { SchemaNode } from "../schema/schema-node.ts";

const DEEPEST = 6;
const LONGEST = 1000;
const MOST_CHOICES = 8;
/** Of one sample. Past that, it is cut short, and its row asks for a real value. */
const MOST_VALUES = 10_000;

const BY_FORMAT = formatSamples("example.com");

/** A value for one argument, and the words for it. */
export type Variant = readonly [about: string, value: Json];

const numeric = (value: Json | undefined): number | undefined => (typeof value === "number" ? value : undefined);

/** Generators put ±(2^53 - 1) on every integer, which is no boundary that anybody chose. */
function range({ minimum, maximum, exclusiveMinimum, exclusiveMaximum }: JsonObject): (number | undefined)[] {
  const [above, below] = [numeric(exclusiveMinimum), numeric(exclusiveMaximum)];
  const ends = [
    numeric(minimum) ?? (above === undefined ? undefined : above + 1),
    numeric(maximum) ?? (below === undefined ? undefined : below - 1),
  ];
  return ends.map((end) => (end !== undefined && Math.abs(end) < Number.MAX_SAFE_INTEGER ? end : undefined));
}

interface Budget {
  left: number;
}

const newBudget = (): Budget => ({ left: MOST_VALUES });

function sized(node: SchemaNode, size: number, depth: number, budget = newBudget()): Json {
  if (node.keywords.type !== "array") return "x".repeat(size);
  const items: Json[] = [];
  while (items.length < size && budget.left > 0) items.push(sampleOf(node.child(items.length), depth + 1, budget));
  return items;
}

function ownValue({ keywords }: SchemaNode): Json | undefined {
  const firsts = [keywords.examples, keywords.enum].filter(isList).map(([first]) => first);
  return [keywords.default, keywords.const, ...firsts].find((value) => value !== undefined && value !== null);
}

function sampledType({ types }: SchemaNode): string {
  return types.find((type) => type !== "null") ?? "string";
}

/** Among a choice of objects the smallest, since another may hold the choice again. */
function smallestObject(node: SchemaNode): SchemaNode {
  return smallestOf(formsOf(node).filter(({ type }) => type === "object"))?.node ?? node;
}

/** Whether its sample holds a text or a number that the schema does not give, and so may name nothing that exists. */
export function isMadeUp(node: SchemaNode, depth = 0, budget = newBudget()): boolean {
  if (ownValue(node) !== undefined) return false;
  if (depth > DEEPEST || budget.left-- <= 0) return true;
  const type = sampledType(node);
  if (type === "array") return isMadeUp(node.child(0), depth + 1, budget);
  if (type === "object") {
    const object = smallestObject(node);
    return object.required.some((name) => isMadeUp(object.child(name), depth + 1, budget));
  }
  return type !== "boolean";
}

/** A value that is likely to fit: the schema's own default, example or first choice, or else one made up for its type. */
export function sampleOf(node: SchemaNode, depth = 0, budget = newBudget()): Json {
  budget.left--;
  const { keywords } = node;
  const own = ownValue(node);
  if (own !== undefined) return own;
  const [least = Number.NEGATIVE_INFINITY, most = Number.POSITIVE_INFINITY] = range(keywords);
  switch (depth > DEEPEST || budget.left < 0 ? "null" : sampledType(node)) {
    case "null":
      return null;
    case "boolean":
      return false;
    case "number":
    case "integer":
      return least > most ? (least + most) / 2 : Math.min(Math.max(1, least), most);
    case "array":
      return sized(
        node,
        Math.min(Math.max(1, numeric(keywords.minItems) ?? 1), numeric(keywords.maxItems) ?? MOST_CHOICES),
        depth,
        budget,
      );
    case "object":
      return requiredSamples(smallestObject(node), depth + 1, budget);
    default: {
      const format = String(keywords.format);
      const text = "example"
        .padEnd(Math.min(numeric(keywords.minLength) ?? 0, LONGEST), "x")
        .slice(0, numeric(keywords.maxLength));
      return BY_FORMAT.get(format)?.[0] ?? text;
    }
  }
}

export function requiredSamples(node: SchemaNode, depth = 0, budget = newBudget()): JsonObject {
  return Object.fromEntries(node.required.map((name) => [name, sampleOf(node.child(name), depth, budget)]));
}

/** Values at and just past what a schema allows. The schema itself then tells which are which. */
export function variantsOf(node: SchemaNode): Variant[] {
  const { keywords } = node;
  const [least, most] = range(keywords);
  const [shortest, longest] = [keywords.minLength ?? keywords.minItems, keywords.maxLength ?? keywords.maxItems].map(
    numeric,
  );
  const ofSize = (about: string, size: number): Variant[] =>
    size >= 0 && size <= LONGEST ? [[about, sized(node, size, 0)]] : [];
  const choices = isList(keywords.enum) ? keywords.enum : undefined;
  const variants: (Variant[] | false | undefined)[] = [
    least !== undefined && [
      ["at its minimum", least],
      ["below its minimum", least - 1],
    ],
    most !== undefined && [
      ["at its maximum", most],
      ["above its maximum", most + 1],
    ],
    shortest !== undefined && [...ofSize("at its shortest", shortest), ...ofSize("too short", shortest - 1)],
    longest !== undefined && [...ofSize("at its longest", longest), ...ofSize("too long", longest + 1)],
    choices?.slice(0, MOST_CHOICES).map((choice) => [`set to ${JSON.stringify(choice)}`, choice]),
    choices && [["not among its choices", "none of these"]],
    node.types.length > 0 && [["of the wrong type", node.allows("string") ? 12345 : "wrong"]],
  ];
  return variants.flatMap((group) => group || []);
}
