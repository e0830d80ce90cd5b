import { literal, readCharacter, readClass, readClassEscape } from "./characters.ts";
import { Cursor } from "./cursor.ts";

const ANCHORS: ReadonlyMap<string, string> = new Map([
  ["A", "^"],
  ["z", "$"],
  ["Z", "$"],
  ["b", String.raw`\b`],
  ["B", String.raw`\B`],
  ["b{start}", String.raw`\b(?=\w)`],
  ["b{end}", String.raw`\b(?<=\w)`],
]);

/** A pattern of Python, Go, Rust or lax JavaScript, as the source of a RegExp with the `v` flag. Throws a SyntaxError. */
export function translatePattern(source: string): string {
  const cursor = new Cursor(source);
  const translated = new Translator(cursor).choices(new Set());
  if (cursor.rest !== "") throw new SyntaxError("a ) closes nothing");
  return translated;
}

class Translator {
  /** The names of the capturing groups so far. They are renamed by number, since atomic groups add captures. */
  readonly #groups: (string | undefined)[] = [];
  #atomicGroups = 0;

  constructor(private readonly cursor: Cursor) {}

  /** Reads up to the end of a group. A flag such as `(?i)` holds from where it stands until then. */
  choices(flags: Set<string>): string {
    const { cursor } = this;
    let translated = "";
    for (this.#skipComments(flags); /^[^)]/.test(cursor.rest); this.#skipComments(flags)) {
      const change = cursor.take(/^\(\?([aimsuxLRU-]+)\)/)?.[1];
      if (change !== undefined) changeFlags(flags, change);
      else translated += cursor.take(/^\|/) ? "|" : this.#repeated(this.#atom(flags), flags);
    }
    return translated;
  }

  #skipComments(flags: Set<string>): void {
    this.cursor.take(flags.has("x") ? /^(?:\(\?#[^)]*\)|\s|#.*)+/ : /^(?:\(\?#[^)]*\))+/);
  }

  #repeated(atom: string, flags: Set<string>): string {
    this.#skipComments(flags);
    const [, count, manner] = this.cursor.take(/^([*+?]|\{(?:\d+,?\d*|,\d+)\})([?+]?)/) ?? [];
    if (count === undefined) return atom;
    const repeated = `${atom}${count.replace("{,", "{0,")}`;
    return manner === "+" ? this.#atomic(repeated) : `${repeated}${manner}`;
  }

  /** A lookahead never gives back what it matched. */
  #atomic(inner: string): string {
    const name = `atomic${this.#atomicGroups++}`;
    return `(?:(?=(?<${name}>${inner}))\\k<${name}>)`;
  }

  #atom(flags: Set<string>): string {
    const { cursor } = this;
    if (/^[*+?]/.test(cursor.rest)) throw new SyntaxError(`a ${cursor.rest[0]} has nothing to repeat`);
    const anchor = cursor.take(/^\\(b\{(?:start|end)\}|[AzZbB])/)?.[1];
    if (anchor !== undefined) return ANCHORS.get(anchor) as string;
    const edge = cursor.take(/^[$^]/)?.[0];
    if (edge !== undefined) return flags.has("m") ? `(?m:${edge})` : edge;
    if (cursor.take(/^\./)) return flags.has("s") ? "[^]" : ".";
    const reference = this.#backReference();
    if (reference === undefined && cursor.take(/^\(/)) return this.#group(new Set(flags));
    const quoted = cursor.take(/^\\Q(.*?)(?:\\E|$)/s)?.[1];
    const inCase = (text: string): string => (flags.has("i") ? `(?i:${text})` : text);
    if (quoted !== undefined) return [...quoted].map((character) => inCase(literal(character))).join("");
    return inCase(
      reference ?? (cursor.take(/^\[/) ? readClass(cursor) : (readClassEscape(cursor) ?? readCharacter(cursor))),
    );
  }

  #backReference(): string | undefined {
    // Three octal digits are a character.
    const found = this.cursor.take(/^(?:\\(?![0-7]{3})([1-9]\d?)|\\k<(\w+)>|\(\?P=(\w+)\))/);
    if (!found) return undefined;
    const number = found[1] ? Number(found[1]) : this.#groups.indexOf(found[2] ?? found[3]) + 1;
    if (number === 0 || number > this.#groups.length) throw new SyntaxError(`${found[0]} refers to no group`);
    return `\\k<group${number}>`;
  }

  #group(flags: Set<string>): string {
    const { cursor } = this;
    const inner = (): string => {
      const translated = this.choices(flags);
      if (!cursor.take(/^\)/)) throw new SyntaxError("a ( is never closed");
      return translated;
    };
    const look = cursor.take(/^\?<?[=!]/)?.[0];
    if (look !== undefined) return `(?:(${look}${inner()}))`;
    if (cursor.take(/^\?>/)) return this.#atomic(inner());
    const change = cursor.take(/^\?([aimsuxLRU-]*):/)?.[1];
    if (change !== undefined) {
      changeFlags(flags, change);
      return `(?:${inner()})`;
    }
    const name = cursor.take(/^\?P?<([^>]+)>/)?.[1];
    if (cursor.rest.startsWith("?")) throw new SyntaxError(`unknown kind of group (${cursor.rest.slice(0, 2)}`);
    return `(?<group${this.#groups.push(name)}>${inner()})`;
  }
}

/** `change` is written as in `i` or `is-m`. */
function changeFlags(flags: Set<string>, change: string): void {
  const [on = "", off = ""] = change.split("-");
  for (const flag of on) flags.add(flag);
  for (const flag of off) flags.delete(flag);
}
