import { addNew } from "../../model/collections.ts";
import { badInput, type FatalError } from "../../model/fatal.ts";
import { isObject, type Json, type JsonObject, member, parseJson, typeOf } from "../../model/json.ts";
import type { Problem } from "../../model/problem.ts";
import type { Row } from "../../model/row.ts";
import { whyNotJson } from "../../query/text/not-json.ts";
import { emptyTable, type TextReader } from "../reader.ts";
import type { TableText } from "../text.ts";
import { firstLine, type Item } from "./items.ts";
import { shapeProblem } from "./shape.ts";

function badRow(file: string, { line, text }: Item, problem: Problem): FatalError {
  return badInput({ ...problem, place: { file, line, excerpt: firstLine(text) } });
}

function hintFor({ text }: Item): string {
  if (/^\s*\[\s*(?:\{|$)/.test(text)) return "JSON Lines has one object on each line; name an array of objects .json";
  return 'each row is one object, as in {"city": "Oslo"}; in JSON Lines it takes exactly one line';
}

function parseRow(file: string, item: Item, parse: (text: string) => Json): JsonObject {
  let value: Json;
  try {
    value = parse(item.text);
  } catch {
    // The parser's own message would quote the row, which may hold a secret.
    const reason = `within it, ${whyNotJson(item.text)}`;
    throw badRow(file, item, { message: `the row is not valid JSON: ${reason}`, hint: hintFor(item) });
  }
  if (isObject(value)) return value;
  throw badRow(file, item, { message: `the row is a JSON ${typeOf(value)}, not an object`, hint: hintFor(item) });
}

/** Reads a JSON array or JSON Lines, given the function that cuts the text into rows. */
export function jsonReader(text: TableText, itemsOf: (text: TableText) => AsyncIterable<Item[]>): TextReader {
  const { file } = text;
  const known = new Set<string>();
  const names: string[] = [];
  let checked = false;
  const cellsOf = (item: Item): Row["cells"] => {
    // Keeping digits is slow, and the pass that only checks has no use for them.
    const values = parseRow(file, item, checked ? parseJson : JSON.parse);
    if (!checked) {
      const keys = Object.keys(values);
      const problem = shapeProblem(item.text, keys.length);
      if (problem) throw badRow(file, item, problem);
      for (const key of keys) if (addNew(known, key)) names.push(key);
    }
    return names.map((name) => member(values, name));
  };
  return {
    dialect: "json",
    names: (): string[] => names,
    async *rows(): AsyncGenerator<Row[]> {
      let number = 0;
      for await (const items of itemsOf(text)) {
        yield items.map((item) => ({ number: ++number, cells: cellsOf(item), origins: [{ file, line: item.line }] }));
      }
      if (number === 0) throw emptyTable(file);
      checked = true;
    },
  };
}
