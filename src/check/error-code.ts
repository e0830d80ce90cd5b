import { ProblemError } from "../model/problem.ts";
import { described } from "../yaml/readers.ts";
import { setting } from "../yaml/template-readers.ts";
import { errorCheck } from "./check.ts";

function asErrorCode(text: string): number | undefined {
  if (text.trim() === "" || text === "null") return undefined;
  if (/^\s*-?\d+\s*$/.test(text)) return Number(text);
  throw new ProblemError({ message: `error_code must be a whole number such as -32602, not "${text}"` });
}

export const errorCode = errorCheck({
  value: described("The server answers with this JSON-RPC error.", setting(asErrorCode)),
  actual: (call) => call.code ?? null,
  resolve: (value, scope) => ({ code: value.resolve(scope) }),
});
