import { type Problem, ProblemError } from "../model/problem.ts";

/** JSON-RPC errors by which a server refuses a request: invalid parameters, and resource not found. */
const REFUSALS: readonly number[] = [-32602, -32002];

const TRUTHS: ReadonlyMap<string, boolean> = new Map([
  ...["true", "yes", "1"].map((word) => [word, true] as const),
  ...["false", "no", "0", "", "null"].map((word) => [word, false] as const),
]);

export interface ExpectedError {
  readonly isError: boolean;
  readonly code?: number;
}

/** A server's answer, as far as errors go. `code` is set for a JSON-RPC error. */
export interface ErrorState {
  readonly isError: boolean;
  readonly code?: number;
  readonly text: string;
}

export function asTruth(text: string): boolean {
  const truth = TRUTHS.get(text.trim().toLowerCase());
  if (truth === undefined) throw new ProblemError({ message: `is_error must be true or false, not "${text}"` });
  return truth;
}

export function asErrorCode(text: string): number | undefined {
  if (text.trim() === "" || text === "null") return undefined;
  if (/^\s*-?\d+\s*$/.test(text)) return Number(text);
  throw new ProblemError({ message: `error_code must be a whole number such as -32602, not "${text}"` });
}

/** An error that the step did not expect. */
export function unexpectedError(expected: ExpectedError, { isError, code, text }: ErrorState): Problem | undefined {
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
  return isError || code !== undefined;
}
