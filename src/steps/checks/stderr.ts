import { placed } from "../../base/problem.ts";
import { textOrPattern } from "../../language/query/pattern.ts";
import { leavesOf } from "../../language/template/value.ts";
import { described, mapped } from "../../language/yaml/readers.ts";
import { expectedTexts, outputCheck, textOrTexts } from "./check.ts";

const texts = mapped(textOrTexts, (value) => {
  for (const { isLiteral, source } of leavesOf(value)) if (isLiteral) textOrPattern(source);
  return value;
});

export const stderr = outputCheck({
  value: described("The server wrote this text or /pattern/ during the step, or each of this list.", texts),
  provesContent: false,
  ignoresOutput: true,
  skipsBlankParts: true,
  mayReject: true,
  actual: (call) => call.stderr ?? "",
  resolve(value, scope) {
    const wanted = expectedTexts("stderr", value, scope);
    const tests = placed(
      () => leavesOf(value)[0]?.place,
      () => wanted.map(textOrPattern),
    );
    return {
      judge: ({ stderr = "" }) =>
        wanted
          .filter((_, index) => !tests[index]?.(stderr))
          .map((expected) => ({
            message: "the server did not write the expected text to stderr",
            expected,
            ...(stderr.trim() === "" ? { actual: "" } : { stderr }),
          })),
    };
  },
});
