import { textOf } from "../model/json.ts";
import { type Place, ProblemError } from "../model/problem.ts";
import { compileRenderer, type Renderer } from "./renderer.ts";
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
    const { name, written, filters } = placeholder;
    let binding = scope.find(name);
    if (!binding && placeholder.tentative) return { value: written, exact: true };
    if (!binding && !filters.some(({ filter }) => filter.sparesMissing)) {
      throw new ProblemError({
        message: `no key named "${name}"`,
        place: this.#locate(written),
        hint: scope.explain(name),
      });
    }
    for (const { filter, text } of filters) binding = filter.apply(binding, text);
    return binding;
  }

  /** A lone placeholder gives its key's own binding, which a schema may type. Anything longer is text. */
  bind(scope: Scope): Binding | undefined {
    const first = this.placeholders[0];
    if (!first) return { value: this.source, exact: true };
    if (this.isWhole) return this.resolve(first, scope);
    let pending = false;
    const texts = this.placeholders.map((placeholder) => {
      const binding = this.resolve(placeholder, scope);
      pending ||= binding?.pending === true;
      return binding ? textOf(binding.value) : "";
    });
    return { value: this.compile()(texts), exact: true, pending };
  }

  /** Done on first use, unless there is time for it earlier. */
  compile(): Renderer {
    this.#renderer ??= compileRenderer(this.#parts);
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
