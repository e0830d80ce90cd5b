/** A position in a pattern that is being read. */
class Cursor {
  constructor(public rest: string) {}

  /** Moves past `start`, which must be anchored with `^`, if the rest begins with it. */
  take(start: RegExp): RegExpExecArray | undefined {
    const found = start.exec(this.rest) ?? undefined;
    if (found) this.rest = this.rest.slice(found[0].length);
    return found;
  }
}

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

const POSIX_CLASSES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    alnum: "0-9A-Za-z",
    alpha: "A-Za-z",
    ascii: String.raw`\x00-\x7f`,
    blank: String.raw`\t\x20`,
    cntrl: String.raw`\x00-\x1f\x7f`,
    digit: "0-9",
    graph: String.raw`\x21-\x7e`,
    lower: "a-z",
    print: String.raw`\x20-\x7e`,
    punct: String.raw`\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e`,
    space: String.raw`\t-\r\x20`,
    upper: "A-Z",
    word: String.raw`\w`,
    xdigit: "0-9A-Fa-f",
  }),
);

function byCode(code: number): string {
  return `\\u{${code.toString(16)}}`;
}

/** A character in a spelling that is never special, inside a class or outside. */
export function literal(character: string): string {
  return byCode(character.codePointAt(0) as number);
}

/** One character, plain or escaped. */
function readCharacter(cursor: Cursor): string {
  const same = cursor.take(/^\\(?:[fnrtv]|c[A-Za-z]|u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2})/);
  if (same) return same[0];
  const hex = cursor.take(/^\\(?:[xuU]\{[\da-fA-F]+\}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/);
  if (hex) return byCode(Number.parseInt(hex[0].slice(2).replace("{", ""), 16));
  const octal = cursor.take(/^\\([0-7]{1,3})/);
  if (octal) return byCode(Number.parseInt(octal[1] as string, 8));
  if (cursor.take(/^\\a/)) return literal("\x07");
  // Outside a class, `\b` has been read as a boundary before it gets here.
  if (cursor.take(/^\\b/)) return literal("\b");
  const plain = cursor.take(/^(?:\\([^A-Za-z\d])|([^\\]))/u);
  if (plain) return literal((plain[1] ?? plain[2]) as string);
  throw new SyntaxError(cursor.rest.length > 1 ? `unknown escape ${cursor.rest.slice(0, 2)}` : "it ends too early");
}

function isProperty(name: string): boolean {
  try {
    return Boolean(new RegExp(`\\p{${name}}`, "v"));
  } catch {
    return false;
  }
}

/** Go and Rust name a script without `Script=`, and Rust does not mind the case. */
function propertyNamed(written: string): string {
  const name = written.replace(":", "=");
  const capitalised = name
    .replace(/[ -]/g, "_")
    .replace(/(?<=^|[_=])[a-z](?![a-z]*=)/g, (first) => first.toUpperCase());
  const known = [name, capitalised, `Script=${capitalised}`, name.toUpperCase()].find(isProperty);
  if (known === undefined) throw new SyntaxError(`unknown Unicode class ${written}`);
  return known;
}

/** An escape that stands for many characters, such as `\d` or `\pL`, if one comes next. */
function readClassEscape(cursor: Cursor): string | undefined {
  const property = cursor.take(/^\\([pP])(?:([A-Za-z])|\{(\^?)([\w =:-]+)\})/);
  if (!property) return cursor.take(/^\\[dDsSwW]/)?.[0];
  const [, letter, short, caret, long] = property;
  return `\\${(letter === "P") === (caret === "^") ? "p" : "P"}{${propertyNamed((short ?? long) as string)}}`;
}

function readPosixClass(cursor: Cursor): string | undefined {
  const [, caret, name] = cursor.take(/^\[:(\^?)([a-z]+):\]/) ?? [];
  if (name === undefined) return undefined;
  if (!POSIX_CLASSES.has(name)) throw new SyntaxError(`unknown class [:${name}:]`);
  return `[${caret}${POSIX_CLASSES.get(name)}]`;
}

/** Rust's intersection and difference. Before a plain character, the same signs are characters in other languages. */
const SET_OPERATOR = /^(?:&&|--)(?=\[|\\[pPdDsSwW])/;

function readMember(cursor: Cursor, nests: boolean): string {
  const many = readPosixClass(cursor) ?? readClassEscape(cursor);
  if (many !== undefined) return many;
  if (nests && cursor.take(/^\[(?!\])/)) return readMembers(cursor, true);
  const first = readCharacter(cursor);
  const isRange = !SET_OPERATOR.test(cursor.rest) && cursor.take(/^-(?!\]|\\[pPdDsSwW]|\[:)/);
  return isRange ? `${first}-${readCharacter(cursor)}` : first;
}

function readMembers(cursor: Cursor, nests: boolean): string {
  const caret = cursor.take(/^\^/) ? "^" : "";
  // A `]` that comes first is a member, except in JavaScript's `[^]`, which no second bracket closes.
  let members = cursor.take(/^\](?=\[?(?:\\.|[^[\\])*?\])/) ? literal("]") : "";
  let left = "";
  while (!cursor.take(/^\]/)) {
    if (cursor.rest === "") throw new SyntaxError("a [ is never closed");
    const operator = nests && members !== "" ? cursor.take(SET_OPERATOR)?.[0] : undefined;
    if (operator) [left, members] = [`[${left}[${members}]]${operator}`, ""];
    else members += readMember(cursor, nests);
  }
  return `[${caret}${left === "" ? members : `${left}[${members}]`}]`;
}

/** What follows a `[`. A further `[` opens an inner class as in Rust where the brackets balance, or else is a member. */
function readClass(cursor: Cursor): string {
  const start = cursor.rest;
  try {
    return readMembers(cursor, true);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    cursor.rest = start;
    return readMembers(cursor, false);
  }
}
