import { type Json, textOf, tryParseJson, typeOf } from "../../base/json.ts";
import { QueryError } from "./error.ts";

type Operator = "==" | "!=" | "<" | "<=" | ">" | ">=" | "%" | "!%";

/** The operand has no type of its own: it is read as whatever type it is compared with. */
interface Condition {
  readonly operator: Operator;
  readonly operand: string;
}

/** As in gjson, null, lists and objects satisfy no comparison, not even `!=`. */
export function satisfies(value: Json, { operator, operand }: Condition): boolean {
  if (operator === "%" || operator === "!%") {
    return typeof value === "string" && isLike([...value], operand) === (operator === "%");
  }
  if (typeof value === "string") return compare(value, operator, operand);
  if (typeOf(value) === "number") return compare(numeric(textOf(value)), operator, numeric(operand));
  if (typeof value !== "boolean") return false;
  return compare(Number(value), operator, operand === "true" ? 1 : operand === "false" ? 0 : Number.NaN);
}

function numeric(text: string): number | bigint {
  if (/^-?\d+$/.test(text)) return BigInt(text);
  return text.trim() === "" ? Number.NaN : Number(text);
}

function compare<T extends string | number | bigint>(left: T, operator: Operator, right: T): boolean {
  const equal = left <= right && left >= right;
  if (operator === "!=") return !equal;
  if (equal) return operator.endsWith("=");
  return operator.startsWith("<") ? left < right : operator.startsWith(">") && left > right;
}

/** `*` is any run of characters, `?` is any one, and a backslash escapes. Only the last `*` is ever retried. */
function isLike(text: readonly string[], pattern: string): boolean {
  const parts = pattern.match(/\\?./gsu) ?? [];
  let [at, part, star, starAt] = [0, 0, -1, 0];
  while (at < text.length) {
    const wanted = parts[part];
    if (wanted === "*") [star, starAt] = [part++, at];
    else if (wanted === "?" || wanted?.replace(/^\\(?=.)/s, "") === text[at]) [at, part] = [at + 1, part + 1];
    else if (star < 0) return false;
    else [at, part] = [++starAt, star + 1];
  }
  return parts.slice(part).every((rest) => rest === "*");
}

export type Segment =
  | { readonly kind: "key"; readonly key: string }
  /** `#`: a list's length at the end of a path, and each of its items before that. */
  | { readonly kind: "each" }
  /** `**`: the value itself, and everything in it at any depth. */
  | { readonly kind: "deep" }
  | {
      readonly kind: "query";
      readonly path: readonly Segment[];
      /** Without one, the query asks only that its path exists. */
      readonly comparison?: Condition;
      readonly all: boolean;
    };

const MOST_SEGMENTS = 256;
const MOST_DEEP = 3;

/** An index or a quoted key, as messages print them: `items[0]` and `row["first name"]`. */
const BRACKET = /\[(?:\d+|"(?:\\.|[^"\\])*")\]/sy;
const KEY = new RegExp(String.raw`(?:\\.|(?!${BRACKET.source})[^.\\])*`, "sy");
const KEY_IN_QUERY = new RegExp(String.raw`(?:\\.|(?!${BRACKET.source})[^.\\!=<>%)\]])*`, "sy");
const OPERATOR = /==|!=|<=|>=|!%|[=<>%]/y;
const QUOTED = /"(?:\\.|[^"\\])*"/sy;
const UNQUOTED = /[^)\]]*/y;
const SPACE = /\s*/y;

const ESCAPE_HINT = "a backslash makes a special character part of a key, as in a\\*b";
const NOT_IN_KEYS: readonly [RegExp, string, string][] = [
  [/\[(?:-\d+|\*)?\]/, "[ ] in a path takes an index from 0 up", "write items[0] for one item and items.#.id for all"],
  [/[*?]/, "wildcards are not supported in a path", ESCAPE_HINT],
  [/\|/, "pipes are not supported in a path", "join the parts with dots"],
  [/^[[{]/, "multipaths are not supported in a path", ESCAPE_HINT],
  [/^!/, "literals are not supported in a path", ESCAPE_HINT],
  [/^\$$/, "a path does not start with $", "write items[0].id, not $.items[0].id"],
  [
    /^@(?:reverse|ugly|pretty|this|valid|flatten|join|keys|values|tostr|fromstr|group|dig)(?::|$)/,
    "modifiers are not supported in a path",
    "write \\@ for a key that starts with @",
  ],
];

/** Parses the supported part of gjson's path syntax and, with `deep`, our own `**`. Throws a QueryError. */
export function parsePath(source: string, deep = false): Segment[] {
  if (source.trim() === "") throw new QueryError("the path is empty");
  return source === "." ? [] : new PathParser(source, deep).whole();
}

class PathParser {
  private at = 0;
  private segments = 0;

  constructor(
    private readonly source: string,
    private readonly deep: boolean,
  ) {}

  whole(): Segment[] {
    this.take(/\./y);
    const path = this.path(KEY);
    if (this.at < this.source.length) this.fail(`unexpected ${this.source[this.at]} in the path`);
    return path;
  }

  private path(keyPattern: RegExp): Segment[] {
    const path = [this.segment(keyPattern)];
    while (this.take(/\./y) || this.source[this.at] === "[") path.push(this.segment(keyPattern));
    // Each `**` multiplies the work by the depth of the value.
    if (path.filter(({ kind }) => kind === "deep").length > MOST_DEEP)
      this.fail(`a path takes at most ${MOST_DEEP} of **`);
    return path;
  }

  private segment(keyPattern: RegExp): Segment {
    if (++this.segments > MOST_SEGMENTS) this.fail(`the path has more than ${MOST_SEGMENTS} parts`);
    const bracket = this.take(BRACKET).slice(1, -1);
    if (bracket)
      return { kind: "key", key: textOf(tryParseJson(bracket) ?? this.fail(`[${bracket}] is no index or key`)) };
    const opener = this.take(/#[([]/y);
    if (opener) return this.query(opener === "#(" ? ")" : "]");
    const start = this.at;
    const taken = this.take(keyPattern);
    const spelled = keyPattern === KEY || this.source[this.at] === "." ? taken : taken.replace(/(?<![\\\s])\s+$/, "");
    if (spelled === "") this.fail("a key is missing in the path", "write \\. for a dot that is part of a key");
    if (spelled === "**" && keyPattern === KEY) {
      if (this.deep) return { kind: "deep" };
      throw new QueryError("** works only in mask and unordered, since grab takes one value", { offset: start });
    }
    const unescaped = spelled.replace(/\\./gs, "__");
    for (const [pattern, message, hint] of NOT_IN_KEYS) {
      const found = unescaped.search(pattern);
      if (found >= 0) throw new QueryError(message, { hint, offset: start + found });
    }
    return spelled === "#" ? { kind: "each" } : { kind: "key", key: spelled.replace(/\\(.)/gs, "$1") };
  }

  private query(closer: string): Segment {
    this.take(SPACE);
    const path = /[!=<>%]/.test(this.source[this.at] ?? "") ? [] : this.path(KEY_IN_QUERY);
    this.take(SPACE);
    const operator = this.take(OPERATOR).replace(/^=$/, "==") as Operator | "";
    const comparison = operator === "" ? undefined : { operator, operand: this.operand() };
    this.take(SPACE);
    if (/[&|]/.test(this.source[this.at] ?? "")) this.fail("a query takes one condition");
    if (this.source[this.at] !== closer) this.fail(`the query needs a closing ${closer}`);
    this.at++;
    return { kind: "query", path, comparison, all: this.take(/#/y) !== "" };
  }

  private operand(): string {
    this.take(SPACE);
    const first = this.source[this.at];
    if (first === "'") this.fail("text in a query needs double quotes");
    if (first === "~") this.fail("the ~ operator is not supported in a path");
    if (first === '"') return this.quoted();
    const operand = this.take(UNQUOTED).trim();
    if (/&&|\|\|/.test(operand)) this.fail("a query takes one condition");
    if (/^(?:$|[=<>])/.test(operand)) this.fail("the query needs a value after its operator");
    return operand;
  }

  private quoted(): string {
    const offset = this.at;
    const text = tryParseJson(this.take(QUOTED));
    if (typeof text === "string") return text;
    throw new QueryError("text in a query must be a JSON string", { offset, hint: "check its quotes and backslashes" });
  }

  private take(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const taken = pattern.exec(this.source)?.[0] ?? "";
    this.at += taken.length;
    return taken;
  }

  private fail(message: string, hint?: string): never {
    throw new QueryError(message, { hint, offset: this.at });
  }
}
