import * as fc from "fast-check";

const NUMBERS = ["0", "-0", "7", "1.5", "1.50", "1e3", "1e999", "-1e999", "0.0000001", "9007199254740993"];
const STRINGS = ["", "a", "a b", "1.50", '"', "\\", '\\"', "]}", "[1e999,", "two\nlines", "é€😀", "\u007f"];
const NAMES = ["a", "b", "a b", '"', "10", "9", "__proto__", "constructor", "rawJSON"];

/** The tokens of a JSON value, with the numbers, strings and names that a shortcut could get wrong. */
export const { value: jsonTokens, container: containerTokens } = fc.letrec((tie) => {
  const enclosed = (open, close) => (members) => [
    open,
    ...members.flatMap((tokens, index) => (index > 0 ? [",", ...tokens] : tokens)),
    close,
  ];
  const scalar = fc.constantFrom(...NUMBERS, ...STRINGS.map((text) => JSON.stringify(text)), "true", "null");
  const field = fc
    .tuple(fc.constantFrom(...NAMES), tie("value"))
    .map(([name, tokens]) => [JSON.stringify(name), ":", ...tokens]);
  return {
    value: fc.oneof(
      { maxDepth: 3 },
      scalar.map((token) => [token]),
      tie("container"),
    ),
    container: fc.oneof(
      fc.array(tie("value"), { maxLength: 3 }).map(enclosed("[", "]")),
      fc.array(field, { maxLength: 3 }).map(enclosed("{", "}")),
    ),
  };
});

/** Gives the same tokens, or has one of them dropped, doubled or replaced. The result may not be JSON. */
export const edit = fc.tuple(fc.nat(), fc.nat(5), jsonTokens).map(([place, kind, other]) => (tokens) => {
  const at = place % tokens.length;
  const token = tokens[at];
  return tokens.toSpliced(at, 1, ...([[token], [], [token, token], [...other, ",", token]][kind] ?? other));
});
