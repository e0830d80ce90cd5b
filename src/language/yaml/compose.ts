import { Composer, CST, type Document, isCollection, Lexer, Parser, visit } from "yaml";
import { LIMITS } from "../../base/limits.ts";

const SHORTEST_LONG = 2 ** 16;

/** The text of a `|` or `|-` block. Undefined where its layout is any but the one that we write. */
function literalBlock({ props, source }: CST.BlockScalar): string | undefined {
  const header = props.find(({ type }) => type === "block-scalar-header") as CST.SourceToken;
  const indent = /^ +(?=\S)/.exec(source)?.[0];
  if (indent === undefined || !/^\|-?$/.test(header.source)) return undefined;
  const lines = source.trimEnd();
  const isIrregular = new RegExp(`\\n(?!${indent}|\\r?\\n)`).test(lines);
  if (isIrregular || !/^(?:\r?\n)+$/.test(source.slice(lines.length))) return undefined;
  const text = lines.slice(indent.length).replaceAll("\r\n", "\n").replaceAll(`\n${indent}`, "\n");
  return header.source === "|" ? `${text}\n` : text;
}

function asJsonString(source: string): string | undefined {
  try {
    return JSON.parse(source);
  } catch {
    return undefined;
  }
}

/**
 * Reads the long texts that a baseline may be, where they are plain to read. The library takes them line by line, or
 * character by character, in twenty times their size. It gets a stand-in for each, and all else as it is written.
 */
class LongScalars {
  /** By offset. */
  readonly #taken = new Map<number, { readonly text: string; readonly shortenedBy: number }>();

  /** Puts the stand-ins into the document, in place. */
  takenFrom(document: CST.Document): CST.Document {
    CST.visit(document, ({ value: token }) => {
      if (!CST.isScalar(token) || token.source.length < SHORTEST_LONG) return;
      const isBlock = token.type === "block-scalar";
      if (!isBlock && token.type !== "double-quoted-scalar") return;
      const text = isBlock ? literalBlock(token) : asJsonString(token.source);
      if (text === undefined) return;
      const standIn = isBlock ? `${/^ +/.exec(token.source)?.[0]}x\n` : '"x"';
      this.#taken.set(token.offset, { text, shortenedBy: token.source.length - standIn.length });
      token.source = standIn;
    });
    return document;
  }

  /** Puts the texts back, and moves each end that was reckoned from a stand-in. */
  restoreIn(document: Document.Parsed): void {
    if (this.#taken.size === 0) return;
    visit(document, {
      Scalar: (_, scalar, ancestors) => {
        const taken = scalar.range && this.#taken.get(scalar.range[0]);
        if (!taken || !scalar.range) return;
        scalar.value = taken.text;
        scalar.source = taken.text;
        const [start, valueEnd, nodeEnd] = scalar.range;
        const end = nodeEnd + taken.shortenedBy;
        scalar.range = [start, valueEnd + taken.shortenedBy, end];
        for (const parent of ancestors) {
          if (!isCollection(parent) || !parent.range) continue;
          parent.range = [parent.range[0], Math.max(parent.range[1], end), Math.max(parent.range[2], end)];
        }
      },
    });
  }
}

function* tokensOf(text: string, tooDeep: (offset: number) => Error): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // The stack also holds the document and the scalar being read.
    if (parser.stack.length > LIMITS.rondoDepth + 2) throw tooDeep(parser.offset - 1);
  }
  yield* parser.end();
}

/** A text's first two documents, with their errors. Duplicate keys are left to the caller, who finds them faster. */
export function composeYaml(text: string, tooDeep: (offset: number) => Error): [Document.Parsed, Document.Parsed?] {
  const composer = new Composer({ stringKeys: true, uniqueKeys: false, schema: "core" });
  const long = new LongScalars();
  const tokens = tokensOf(text, tooDeep).map((token) =>
    token.type === "document" && text.length >= SHORTEST_LONG ? long.takenFrom(token) : token,
  );
  const [first, second] = composer.compose(tokens, true, text.length);
  long.restoreIn(first as Document.Parsed);
  return [first as Document.Parsed, second];
}
