import { ProblemError } from "../model/problem.ts";
import { described } from "../yaml/readers.ts";
import { setting } from "../yaml/template-readers.ts";
import { errorCheck } from "./check.ts";

const TRUTHS: ReadonlyMap<string, boolean> = new Map([
  ...["true", "yes", "1"].map((word) => [word, true] as const),
  ...["false", "no", "0", "", "null"].map((word) => [word, false] as const),
]);

/** Yes or no, as people write it in a cell. Undefined for any other text. */
export function truthOf(text: string): boolean | undefined {
  return TRUTHS.get(text.trim().toLowerCase());
}

export function asTruth(key: string): (text: string) => boolean {
  return (text) => {
    const truth = truthOf(text);
    if (truth === undefined) throw new ProblemError({ message: `${key} must be true or false, not "${text}"` });
    return truth;
  };
}

export const isError = errorCheck({
  value: described("The server answers with isError, or refuses the request.", setting(asTruth("is_error"))),
  actual: (call) => call.isError,
  resolve: (value, scope) => ({ isError: value.resolve(scope) }),
});
