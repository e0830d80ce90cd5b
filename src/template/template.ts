import { textOf } from "../model/json.ts";
import { type Place, ProblemError } from "../model/problem.ts";
import { asWritten, findKey } from "./helpers.ts";
import { type Renderer, rendererFor } from "./renderer.ts";
import { type Locate, type Part, type Placeholder, scan } from "./scan.ts";
import type { Binding, Scope } from "./scope.ts";

/** Text with placeholders. Values are inserted as they are: never escaped, never expanded again. */
export class Template {
  readonly placeholders: readonly Placeholder[];
  readonly #parts: readonly Part[];
  readonly #locate: Locate;
  #renderer?: Renderer;

  private constructor(
    readonly source: string,
    parts: readonly Part[],
    locate: Locate,
  ) {
    this.#parts = parts;
    this.#locate = locate;
    this.placeholders = parts.filter((part) => typeof part !== "string");
  }

  static parse(source: string, locate: Locate): Template {
    return new Template(source, scan(source, locate), locate);
  }

  static literal(source: string, locate: Locate = () => undefined): Template {
    return new Template(source, [source], locate);
  }

  get place(): Place | undefined {
    return this.#locate();
  }

  get isLiteral(): boolean {
    return this.placeholders.length === 0;
  }

  /** Whether it is one placeholder and nothing else. */
  get isWhole(): boolean {
    return this.#parts.length === 1 && !this.isLiteral;
  }

  /** One placeholder's value after its filters; undefined where `optional` leaves it out. */
  resolve(placeholder: Placeholder, scope: Scope): Binding | undefined {
    // Every placeholder is checked before a server starts, so loading Handlebars for a bare key would delay each run.
    if (placeholder.filters.length === 0) return findKey(placeholder, scope, this.#locate) ?? asWritten(placeholder);
    if (this.isWhole) return this.compile()(this.#parts, scope, this.#locate);
    const parts = [placeholder];
    return rendererFor(parts)(parts, scope, this.#locate);
  }

  /** A lone placeholder gives its key's own binding, which a schema may type. Anything longer is text. */
  bind(scope: Scope): Binding | undefined {
    const first = this.placeholders[0];
    if (!first) return { value: this.source, exact: true };
    return this.isWhole ? this.resolve(first, scope) : this.compile()(this.#parts, scope, this.#locate);
  }

  /** Happens on first use. Calling it earlier moves the cost to a moment when the run is waiting anyway. */
  compile(): Renderer {
    this.#renderer ??= rendererFor(this.#parts);
    return this.#renderer;
  }

  render(scope: Scope): string {
    const binding = this.bind(scope);
    return binding ? textOf(binding.value) : "";
  }

  /** For names, which must show something even when a key is missing. */
  renderOrSource(scope: Scope): string {
    try {
      return this.render(scope);
    } catch (error) {
      if (error instanceof ProblemError) return this.source;
      throw error;
    }
  }
}
