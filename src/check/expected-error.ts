import type { Problem } from "../model/problem.ts";
import type { CallOutput } from "./call-output.ts";
import type { ExpectedError } from "./check.ts";

/** JSON-RPC errors by which a server refuses a request: invalid parameters, and resource not found. */
const REFUSALS: readonly number[] = [-32602, -32002];

/** An error that the step did not expect. */
export function unexpectedError(expected: ExpectedError, { isError, code, text }: CallOutput): Problem | undefined {
  if (!isError) return undefined;
  if (expected.code !== undefined) {
    if (code === expected.code) return undefined;
    const actual = code === undefined ? `a result with isError: ${text}` : `${code}: ${text}`;
    return {
      message: "the server did not answer with the expected error code",
      expected: String(expected.code),
      actual,
    };
  }
  if (code === undefined) return expected.isError ? undefined : { message: `the tool returned an error: ${text}` };
  if (expected.isError && REFUSALS.includes(code)) return undefined;
  return {
    message: `the server answered with error ${code}: ${text}`,
    hint: expected.isError ? `that is no refusal of the request; to expect it, write error_code: ${code}` : undefined,
  };
}

export function expectsError({ isError, code }: ExpectedError): boolean {
  return isError === true || code !== undefined;
}
