import { Formula } from "../template/formula.ts";
import type { Locate } from "../template/scan.ts";
import { Setting } from "../template/setting.ts";
import { Template } from "../template/template.ts";
import { leavesOf, type ValueTemplate } from "../template/value.ts";
import { jsonOf, mistake, type Node, placeOf, type ScalarNode } from "./node.ts";
import { either, filledText, listOf, mapped, type Reader, scalar, scalarOrNothing, wrongShape } from "./readers.ts";

function locator({ source, start, end }: Node): Locate {
  return (written) => {
    const offset = written === undefined ? -1 : source.text.slice(start, end).indexOf(written);
    return written && offset >= 0
      ? source.place(start + offset, start + offset + written.length)
      : source.place(start, end);
  };
}

function templateOf(node: ScalarNode, kept?: readonly string[]): Template {
  if (node.literal) return Template.literal(node.text, locator(node));
  const template = node.isHandlebars
    ? Template.handlebars(node.text, locator(node))
    : Template.parse(node.text, locator(node), kept);
  return template.withRondoDir(node.source.rondoDir);
}

/** A template in which the placeholders of these keys are plain text. */
export function templateKeeping(kept: readonly string[]): Reader<Template> {
  return mapped(scalar, (node) => templateOf(node, kept));
}

export const template: Reader<Template> = templateKeeping([]);
export const templateOrNothing: Reader<Template> = mapped(scalarOrNothing, (node) => templateOf(node));

export function setting<T>(parse: (text: string) => T): Reader<Setting<T>> {
  return mapped(template, (value) => new Setting(value, parse));
}

export const formula: Reader<Formula> = mapped(
  filledText,
  (source, node, key) => new Formula(key, source, placeOf(node), node.source.rondoDir),
);

function valueTemplateOf(node: Node, key: string): ValueTemplate {
  if (node.kind === "scalar" && node.absent === "comment") throw wrongShape(node, key, "a value");
  let value: ValueTemplate | undefined;
  if (node.literal) value = undefined;
  else if (node.kind === "list") value = { kind: "list", items: node.items.map((item) => valueTemplateOf(item, key)) };
  else if (node.kind === "map")
    value = {
      kind: "map",
      entries: [...node.entries].map(([name, entry]) => [name, valueTemplateOf(entry.value, name)]),
    };
  else if (typeof node.value === "string") value = { kind: "text", template: templateOf(node) };
  const isTemplated = value && leavesOf(value).some(({ isLiteral }) => !isLiteral);
  return value && isTemplated ? value : { kind: "literal", value: jsonOf(node) };
}

/** Any JSON value. Its literal parts keep their types. */
export const jsonValue: Reader<ValueTemplate> = { schema: {}, read: valueTemplateOf };

function asValue(template: Template): ValueTemplate {
  return { kind: "text", template };
}

/** A text that may be one placeholder, which then keeps its key's value as it is. */
export const textValue: Reader<ValueTemplate> = mapped(template, asValue);

/** A key's value: text that keeps its spelling, or a list or map to reach into. */
export const keyValue: Reader<ValueTemplate> = {
  ...either("scalar", mapped(templateOrNothing, asValue), jsonValue),
  schema: {},
};

/** A program and its arguments. `what` names them in messages. */
export function commandWords(what: string): Reader<Template[]> {
  const words = listOf(template);
  return {
    schema: words.schema,
    read(node) {
      const hint = "no shell runs, so write [program, argument, …]";
      if (node.kind !== "list") throw wrongShape(node, what, "a list of words", hint);
      if (node.items.length === 0) throw mistake(node, `${what} is empty`, hint);
      return words.read(node, what);
    },
  };
}
