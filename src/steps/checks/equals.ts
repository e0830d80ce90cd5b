import { isObject, tryParseJson } from "../../base/json.ts";
import { positionOf } from "../../language/query/json-in-text.ts";
import { bindValue } from "../../language/template/value.ts";
import { described } from "../../language/yaml/readers.ts";
import { textValue } from "../../language/yaml/template-readers.ts";
import { actualOf, type CallOutput, holdsForAnyText } from "./call-output.ts";
import { expectedText, outputCheck } from "./check.ts";
import { isWrong, JsonMatcher } from "./json-match.ts";

const withLf = (text: string): string => text.replaceAll("\r\n", "\n");
const withoutSpace = (text: string): string => text.replace(/\s+/g, "");

export function withoutLastBreaks(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n" || text[end - 1] === "\r") end--;
  return text.slice(0, end);
}

/** A report shows two such texts alike, so the failure has to say how they differ. */
function spaceHint(expected: string, text: string): string | undefined {
  const actual = withoutLastBreaks(text);
  if (actual === expected || withoutSpace(actual) !== withoutSpace(expected)) return undefined;
  if (withLf(actual) === withLf(expected)) return "they differ only in their line ends, CRLF and LF";
  let at = 0;
  while (actual[at] === expected[at]) at++;
  return `they differ only in white space, first at ${positionOf(actual, at)}`;
}

/** The text may stand in for what a structured output lacks, but not for a field that it has wrong. */
function isContradicted(expected: string, { data, isChosen }: CallOutput): boolean {
  const wanted = data === undefined || isChosen ? undefined : tryParseJson(expected);
  return isObject(wanted) && new JsonMatcher().differences(wanted, data).some(isWrong);
}

export const equals = outputCheck({
  value: described("The output is this text, exactly but for line breaks at the very end.", textValue),
  provesContent: true,
  assertsBlank: true,
  resolve(value, scope) {
    const expected = withoutLastBreaks(expectedText(bindValue(value, scope)));
    return {
      judge(call) {
        // Blank text beside a structured output is not "empty output".
        const isExpected = (text: string): boolean =>
          withoutLastBreaks(text) === expected && (expected !== "" || text === call.output);
        if (isExpected(call.output) || (holdsForAnyText(call, isExpected) && !isContradicted(expected, call)))
          return [];
        let hint: string | undefined;
        holdsForAnyText(call, (text) => {
          hint = spaceHint(expected, text);
          return hint !== undefined;
        });
        return [{ message: "the output is not the expected text", expected, ...actualOf(call), hint }];
      },
    };
  },
});
