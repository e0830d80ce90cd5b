import { Composer, type CST, type Document, Lexer, Parser } from "yaml";
import { LIMITS } from "../model/limits.ts";
import { LongScalars } from "./long-scalars.ts";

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
  const tokens = tokensOf(text, tooDeep).map((token) => (token.type === "document" ? long.takenFrom(token) : token));
  const [first, second] = composer.compose(tokens, true, text.length);
  long.restoreIn(first as Document.Parsed);
  return [first as Document.Parsed, second];
}
