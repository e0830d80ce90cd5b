import { isList, isObject, type Json, type JsonObject, sameJson } from "../../base/json.ts";
import { formatPath } from "../../language/query/json-path.ts";
import { compileSchema, compileWithFormats } from "../../language/schema/compile.ts";
import {
  boundsOf,
  type Form,
  formsOf,
  keywordValues,
  numbersUnder,
  suggestedValues,
} from "../../language/schema/generate/forms.ts";
import { withValue } from "../../language/schema/generate/paths.ts";
import {
  fieldSlot,
  plainList,
  plainOfForm,
  plainValue,
  rootSlot,
  type Slot,
  type Style,
} from "../../language/schema/generate/plain.ts";
import { SchemaNode } from "../../language/schema/schema-node.ts";
import type { Tool } from "../../mcp/session.ts";
import { FORMULA } from "../../table/csv/cells.ts";

export const COLUMNS = ["run", "tool", "about", "args", "fails", "expected"] as const;
export interface StarterRow extends Readonly<Record<(typeof COLUMNS)[number], string>> {
  /** The arguments that need a real value. */
  readonly madeUp: readonly string[];
}

const READABLE: Style = { word: "example", emptyListDepth: 7, prefersDefault: true };
/** A longer text or list would make its row hard to read. */
const LONGEST = 1000;
const MOST_CHOICES = 8;

/** The typical call with one argument changed. */
interface Variation {
  readonly name: string;
  readonly about: string;
  readonly args: JsonObject;
}

/** Another value for an argument, the words for it, and whether it is meant to fit. */
type Variant = readonly [about: string, value: Json, isGood: boolean];

/** Whether a value holds a text or a number that the schema does not give, and so may name nothing that exists. */
function isMadeUp(value: Json, node: SchemaNode): boolean {
  const given = [...suggestedValues(node), ...formsOf(node).flatMap(({ choices }) => choices ?? [])];
  if (given.some((each) => sameJson(each, value))) return false;
  if (isList(value)) return value.some((item, index) => isMadeUp(item, node.child(index)));
  return !isObject(value) || Object.entries(value).some(([name, field]) => isMadeUp(field, node.child(name)));
}

function boundVariants(form: Form): Variant[] {
  const open = numbersUnder(form.node, "exclusiveMinimum", "exclusiveMaximum");
  const at = (bound: number, outward: number, good: string, bad: string): Variant[] => {
    // Generators put ±(2^53 - 1) on every integer, which is no boundary that anybody chose.
    if (Math.abs(bound) >= Number.MAX_SAFE_INTEGER) return [];
    const end = open.includes(bound) ? bound - outward : bound;
    return [
      [good, end, true],
      [bad, end + outward, false],
    ];
  };
  const [least, most] = boundsOf(form);
  return [
    ...at(least, -1, "at its minimum", "below its minimum"),
    ...at(most, 1, "at its maximum", "above its maximum"),
  ];
}

function sizeVariants(form: Form, slot: Slot): Variant[] {
  const ofSize = (about: string, size: number, isGood: boolean): Variant[] =>
    size >= 0 && size <= LONGEST
      ? [[about, form.type === "array" ? plainList(form, slot, size) : "x".repeat(size), isGood]]
      : [];
  const [least, most] = [
    Math.max(...numbersUnder(form.node, "minLength", "minItems")),
    Math.min(...numbersUnder(form.node, "maxLength", "maxItems")),
  ];
  return [
    ...ofSize("at its shortest", least, true),
    ...ofSize("too short", least - 1, false),
    ...ofSize("at its longest", most, true),
    ...ofSize("too long", most + 1, false),
  ];
}

/** Values at and just past what a schema allows. They are guesses, which the schema must bear out. */
function variantsOf(slot: Slot): Variant[] {
  const { node } = slot;
  const [form] = formsOf(node);
  const choices = node.keywords.enum;
  const variants = form ? [...boundVariants(form), ...sizeVariants(form, slot)] : [];
  if (isList(choices)) {
    for (const choice of choices.slice(0, MOST_CHOICES))
      variants.push([`set to ${JSON.stringify(choice)}`, choice, true]);
    variants.push(["not among its choices", "none of these", false]);
  }
  if (node.types.length > 0) variants.push(["of the wrong type", node.allows("string") ? 12345 : "wrong", false]);
  return variants;
}

/** Up to four rows for a tool whose schema is usable: a typical call, a boundary, a bad value and a missing argument. */
export function starterRows(tool: Tool): StarterRow[] {
  const root = rootSlot(SchemaNode.of(tool.inputSchema), READABLE);
  const { fields, required } = root.node;
  // A server may or may not check formats, so a good call keeps them and a bad one breaks something else.
  const [strict, lax] = [compileWithFormats(tool.inputSchema ?? true), compileSchema(tool.inputSchema ?? true)];
  const fits = (args: JsonObject): boolean => strict.violations(args).length === 0;
  const breaks = ({ args }: Variation): boolean => lax.violations(args).length > 0;
  /** A value that is wrong on purpose needs no real one in its place. */
  const row = (about: string, args: JsonObject, spoiled?: string): StarterRow => {
    const needsReal = (name: string): boolean =>
      name !== spoiled && isMadeUp(plainValue(fieldSlot(root, name)), root.node.child(name));
    const madeUp = Object.keys(args).filter(needsReal);
    return {
      madeUp,
      run: tool.readOnly && madeUp.length === 0 ? "yes" : "no",
      tool: tool.name,
      about,
      args: JSON.stringify(args),
      fails: spoiled === undefined ? "" : "true",
      expected: spoiled === undefined || FORMULA.test(spoiled) ? "" : spoiled,
    };
  };
  const samplesOf = (names: readonly string[]): JsonObject =>
    Object.fromEntries(names.map((name) => [name, plainValue(fieldSlot(root, name))]));
  const shown = samplesOf(fields.filter((name) => keywordValues(root.node.child(name), "examples").length > 0));
  const least = formsOf(root.node)
    .map((form) => plainOfForm(form, root))
    .filter(isObject);
  // Where the whole call is too large to make up, its other arguments can still be shown.
  const typical = [...least.map((args) => ({ ...args, ...shown })), ...least].find(fits) ?? samplesOf(required);
  const [unfit] = strict.violations(typical);
  // Rows that vary a call which does not fit would all fail for that same reason.
  if (unfit) return [{ ...row(`needs a real ${formatPath(unfit.path) || "call"}`, typical), run: "no" }];

  const variations = (good: boolean): Variation[] =>
    fields.flatMap((name) =>
      variantsOf(fieldSlot(root, name))
        .filter(([, , isGood]) => isGood === good)
        .map(([about, value]) => ({ name, about: `with ${name} ${about}`, args: { ...typical, [name]: value } })),
    );
  const without = (name: string): Variation => ({
    name,
    about: `without ${name}`,
    args: withValue(typical, [name], undefined),
  });
  const boundary = variations(true).find(({ args }) => !sameJson(args, typical) && fits(args));
  const bad = [variations(false), required.map(without)].flatMap((kind) => kind.find(breaks) ?? []);
  return [
    row("a typical call", typical),
    ...(boundary ? [row(boundary.about, boundary.args)] : []),
    ...bad.map(({ about, args, name }) => row(about, args, name)),
  ];
}
