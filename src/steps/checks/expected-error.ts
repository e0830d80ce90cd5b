import type { Problem } from "../../base/problem.ts";
import { factsOf } from "../../mcp/http-error.ts";
import type { CallOutput } from "./call-output.ts";
import type { ExpectedError } from "./check.ts";
import { REFUSALS, type SentCall, whyNoRefusal } from "./symptom.ts";

const LEAST_UNSUCCESSFUL = 300;

/** Anything but the HTTP error that the step expects, if it expects one. */
export function unexpectedStatus({ status }: ExpectedError, call: CallOutput): Problem | undefined {
  const { httpError } = call;
  if (status === (call.status ?? httpError?.status) || status === undefined) return undefined;
  if (call.status)
    return { message: `expected HTTP ${status}, but the answer has HTTP ${call.status}`, actual: call.output };
  return httpError
    ? {
        message: `expected HTTP ${status}, but the server answered HTTP ${httpError.status}`,
        facts: factsOf(httpError),
      }
    : { message: `expected HTTP ${status}, but the server let the request in`, actual: call.output };
}

function unexpectedOfLocal(expected: ExpectedError, error: Problem, code?: number): Problem | undefined {
  if (!expectsError(expected)) return error;
  if (expected.code === undefined || expected.code === code) return undefined;
  return { ...error, message: `expected the code ${expected.code}, but ${error.message}` };
}

/** An error that the step did not expect. */
export function unexpectedError(expected: ExpectedError, call: CallOutput, sent: SentCall): Problem | undefined {
  const { isError, code, text, httpError } = call;
  if (!isError) return undefined;
  if (call.error) return unexpectedStatus(expected, call) ?? unexpectedOfLocal(expected, call.error, code);
  // Whether a refusal is clear is for `graceful` to say.
  if (expected.graceful && expected.code === undefined && expected.status === undefined) return undefined;
  const otherStatus = unexpectedStatus(expected, call);
  if (otherStatus || (httpError && expected.code === undefined)) return otherStatus;
  if (expected.code !== undefined) {
    if (code === expected.code) return undefined;
    const actual = `${code ?? (httpError ? "no JSON-RPC error" : "a result with isError")}: ${text}`;
    return {
      message: "the server did not answer with the expected error code",
      expected: String(expected.code),
      actual,
    };
  }
  if (code === undefined) return expected.isError ? undefined : { message: `the tool returned an error: ${text}` };
  if (expected.isError && sent.refusals)
    return whyNoRefusal({ code, message: text, data: call.response.data }, sent)?.problem;
  if (expected.isError && REFUSALS.includes(code)) return undefined;
  return {
    message: `the server answered with error ${code}: ${text}`,
    hint: expected.isError
      ? `that is no refusal of the request; to expect it, write error_code: ${code}, or list it under the server's refusals`
      : undefined,
  };
}

export function expectsError({ isError, code, status }: ExpectedError): boolean {
  return isError === true || code !== undefined || (status !== undefined && status >= LEAST_UNSUCCESSFUL);
}

/** Whether the call may break its tool's schema, since a refusal would pass. */
export function toleratesError(expected: ExpectedError): boolean {
  return expected.graceful === true || expectsError(expected);
}
