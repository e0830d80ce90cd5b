import { textOf } from "../model/json.ts";
import type { Scope } from "../template/scope.ts";
import type { Template } from "../template/template.ts";

/** What `xfail` or `scenario` says of a row. Empty where it is blank, as JSON's null and false are too. */
export function rowMark(template: Template, scope: Scope): string {
  const value = template.bind(scope)?.value ?? false;
  return value === false ? "" : textOf(value).trim();
}
