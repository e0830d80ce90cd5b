import { isList, sortedJson } from "../model/json.ts";
import { ProblemError } from "../model/problem.ts";
import { type Binding, isBlankCell, type Scope } from "../template/scope.ts";
import { templatesIn, type ValueTemplate } from "../template/value.ts";

/** Spelled as the output would be, so that a JSON cell can equal it. */
export function expectedText(binding: Binding | undefined): string {
  const value = binding?.value ?? "";
  return typeof value === "string" ? value : sortedJson(value);
}

/** The texts of a check that takes one or a list, without those that a blank cell switches off. */
export function expectedTexts(check: string, value: ValueTemplate, scope: Scope): string[] {
  return templatesIn(value).flatMap((template) => {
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
