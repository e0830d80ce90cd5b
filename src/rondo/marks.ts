import { textOf } from "../model/json.ts";
import type { Scope } from "../template/scope.ts";
import type { Template } from "../template/template.ts";

/** What `xfail` or `scenario` says of a row. Empty where it is blank, as JSON's null and false are too. */
export function rowMark(template: Template, scope: Scope): string {
  const value = template.bind(scope)?.value ?? false;
  return value === false ? "" : textOf(value).trim();
}

/** Dashes, brackets and the like, which say nothing alone and change nothing around a word. */
const FILLER = /[\s\p{Pd}\p{Ps}\p{Pe}\p{Cf}−_.,/\\<>"'?~]/gu;
/** No and nothing, as people, spreadsheet programs in several languages, and data libraries write them. */
const NOTHING = new Set(
  `n no nope nein non nej nee f false falsch faux falso falskt onwaar off ☐ ∅
  none nothing nil null undefined blank empty na nan nat notapplicable nobug #na #nv #nd #nb`.split(/\s+/),
);
/** A zero in any format, or a formula's error such as #REF! or #DIV/0!. */
const ZERO_OR_ERROR = /^\+?0*%?$|^#[a-z]+0?!$|^#name$/;

/** Whether a mark only says that there is none. In doubt it does, since a mark excuses a failure. */
export function saysNone(mark: string): boolean {
  const word = mark.toLowerCase().replace(FILLER, "");
  return NOTHING.has(word) || ZERO_OR_ERROR.test(word);
}
