import { ProblemError } from "../../base/problem.ts";
import { described } from "../../language/yaml/readers.ts";
import { setting } from "../../language/yaml/template-readers.ts";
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

/** A command that succeeds exits with 0, so a table's good rows may say that. */
export const exitCode = errorCheck({
  value: errorCode.value,
  actual: (call) => call.code ?? 0,
  resolve: (value, scope) => ({ code: value.resolve(scope) || undefined }),
});

const HIGHEST_STATUS = 599;

const statusFrom = (lowest: number, hint?: string) =>
  errorCheck({
    value: described(
      "The server refuses the handshake or the call with this HTTP status. On an http step, any status.",
      setting((text) => {
        if (text.trim() === "" || text === "null") return undefined;
        // A spreadsheet program or pandas writes 401.0 in a column that has blanks.
        const status = /^\s*\d{3}(?:\.0+)?\s*$/.test(text) ? Number(text) : 0;
        if (status >= lowest && status <= HIGHEST_STATUS) return status;
        throw new ProblemError({
          message: `http_status must be from ${lowest} to ${HIGHEST_STATUS}, not "${text}"`,
          hint,
        });
      }),
    ),
    actual: (call) => call.status ?? call.httpError?.status ?? null,
    resolve: (value, scope) => ({ status: value.resolve(scope) }),
  });

export const httpStatus = statusFrom(400, "leave it blank where the request is let in");
export const anyHttpStatus = statusFrom(200);
