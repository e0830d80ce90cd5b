import { textOf } from "../../base/json.ts";
import { ProblemError, problemOf } from "../../base/problem.ts";
import type { Scope } from "./scope.ts";
import type { Template } from "./template.ts";

/** A template whose text must mean something, such as a duration. Without placeholders, it is checked at once. */
export class Setting<T> {
  /** With `template`, this makes it a ValueTemplate too. */
  readonly kind = "text";
  readonly #parse: (text: string) => T;
  readonly #fixed?: { value: T };

  /** `parse` throws a ProblemError for text that it cannot read. */
  constructor(
    readonly template: Template,
    parse: (text: string) => T,
  ) {
    this.#parse = parse;
    if (template.isLiteral) this.#fixed = { value: this.#read(template.source) };
  }

  /** Undefined in a preview, where only a run can tell the text. */
  resolve(scope: Scope): T | undefined {
    if (this.#fixed) return this.#fixed.value;
    const binding = this.template.bind(scope);
    return binding?.pending ? undefined : this.#read(binding ? textOf(binding.value) : "");
  }

  #read(text: string): T {
    try {
      return this.#parse(text);
    } catch (error) {
      throw new ProblemError({ ...problemOf(error), place: this.template.place });
    }
  }
}
