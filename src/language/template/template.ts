import { dirname } from "node:path";
import { textOf } from "../../base/json.ts";
import { type Place, ProblemError } from "../../base/problem.ts";
import { besideFile } from "../../base/system/files/inputs.ts";
import { type CompiledBlocks, compileHandlebars } from "./blocks.ts";
import { FILTERS } from "./filters.ts";
import { asWritten, findKey, type Renderer, rendererFor } from "./renderer.ts";
import { type Locate, type Part, type Placeholder, scan } from "./scan.ts";
import { type Binding, RONDO_DIR, type Scope } from "./scope.ts";

/** Text with placeholders. Values are inserted as they are: never escaped, never expanded again. */
export class Template {
  readonly placeholders: readonly Placeholder[];
  readonly isLiteral: boolean;
  /** Whether it is one placeholder and nothing else. */
  readonly isWhole: boolean;
  readonly #filters: ReadonlySet<string>;
  readonly #parts: readonly Part[];
  readonly #locate: Locate;
  #renderer?: Renderer;
  #folder?: string;
  #ownRondoDir?: Binding;

  /** With a renderer of its `own`, the parts only say which keys it reads. */
  private constructor(
    readonly source: string,
    parts: readonly Part[],
    locate: Locate,
    own?: CompiledBlocks,
  ) {
    this.#parts = parts;
    this.#locate = locate;
    this.#renderer = own?.renderer;
    this.placeholders = parts.filter((part) => typeof part !== "string");
    this.isLiteral = !own && this.placeholders.length === 0;
    this.isWhole = !own && !this.isLiteral && parts.length === 1;
    this.#filters =
      own?.filters ?? new Set(this.placeholders.flatMap(({ filters }) => filters.map(({ name }) => name)));
  }

  /** The placeholders of the `kept` keys stay as they are written. */
  static parse(source: string, locate: Locate, kept?: readonly string[]): Template {
    return new Template(source, scan(source, locate, kept), locate);
  }

  static handlebars(source: string, locate: Locate): Template {
    const compiled = compileHandlebars(source, locate);
    return new Template(source, compiled.placeholders, locate, compiled);
  }

  static literal(source: string, locate: Locate = () => undefined): Template {
    return new Template(source, [source], locate);
  }

  get place(): Place | undefined {
    return this.#locate();
  }

  /** What `<<rondo_dir>>` means here, where that is not the folder of the rondo being played. */
  get rondoDir(): string | undefined {
    return this.#ownRondoDir?.value as string | undefined;
  }

  /** For a template from a base file, in which `<<rondo_dir>>` is that file's folder. */
  withRondoDir(folder: string | undefined): this {
    if (folder !== undefined && this.placeholders.some(({ name }) => name === RONDO_DIR))
      this.#ownRondoDir = { value: folder };
    return this;
  }

  /** A path that came of it, made relative to the current folder. */
  pathTo(path: string): string {
    return besideFile(this.place?.file ?? ".", path);
  }

  uses(filter: string): boolean {
    return this.#filters.has(filter);
  }

  /** Whether one of its filters may reject a row's value. */
  get mayReject(): boolean {
    return [...this.#filters].some((name) => FILTERS.get(name)?.mayReject);
  }

  /** The folder of its file, from which the paths in it start. */
  get folder(): string | undefined {
    this.#folder ??= this.place && dirname(this.place.file);
    return this.#folder;
  }

  /** One placeholder's value after its filters; undefined where `optional` leaves it out. */
  resolve(placeholder: Placeholder, outer: Scope): Binding | undefined {
    const scope = this.#own(outer);
    // Every placeholder is checked before a server starts, so loading Handlebars for a bare key would delay each run.
    if (placeholder.filters.length === 0) return findKey(placeholder, scope, this.#locate) ?? asWritten(placeholder);
    if (this.isWhole) return this.compile()(this.#parts, scope, this.#locate);
    const parts = [placeholder];
    return rendererFor(parts)(parts, scope, this.#locate);
  }

  /** A lone placeholder gives its key's own binding, which a schema may type. Anything longer is text. */
  bind(scope: Scope): Binding | undefined {
    if (this.isLiteral) return { value: this.source, exact: true };
    return this.isWhole
      ? this.resolve(this.placeholders[0] as Placeholder, scope)
      : this.compile()(this.#parts, this.#own(scope), this.#locate);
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

  #own(scope: Scope): Scope {
    return this.#ownRondoDir ? scope.with(RONDO_DIR, this.#ownRondoDir) : scope;
  }
}
