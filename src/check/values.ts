import { isList, sortedJson } from "../model/json.ts";
import { ProblemError } from "../model/problem.ts";
import { type Binding, isBlankCell, type Scope } from "../template/scope.ts";
import { leavesOf, type ValueTemplate } from "../template/value.ts";
import { mistake } from "../yaml/node.ts";
import { mapped, oneOrMany, type Reader, wrongShape } from "../yaml/readers.ts";
import { jsonValue, textValue } from "../yaml/template-readers.ts";

export const textOrTexts: Reader<ValueTemplate> = mapped(oneOrMany(textValue), (items, node, key) => {
  if (items.length === 0) throw mistake(node, `${key} is an empty list, so it checks nothing`);
  return { kind: "list", items };
});

export const writtenJson: Reader<ValueTemplate> = mapped(jsonValue, (value, node, key) => {
  if (node.kind === "scalar" && node.absent) throw wrongShape(node, key, "a value");
  return value;
});

/** Spelled as the output would be, so that a JSON cell can equal it. */
export function expectedText(binding: Binding | undefined): string {
  const value = binding?.value ?? "";
  return typeof value === "string" ? value : sortedJson(value);
}

/** The texts of a check that takes one or a list. A blank cell among them stands for no text. */
export function expectedTexts(check: string, value: ValueTemplate, scope: Scope): string[] {
  return leavesOf(value).flatMap((template) => {
    const binding = template.bind(scope);
    if (isBlankCell(binding)) return [];
    const texts = isList(binding?.value)
      ? binding.value.map((item) => expectedText({ value: item }))
      : [expectedText(binding)];
    if (texts.length > 0 && !texts.includes("")) return texts;
    const hint = "only a blank table cell switches a check off";
    throw new ProblemError({ message: `${check} is empty, so it checks nothing`, place: template.place, hint });
  });
}
