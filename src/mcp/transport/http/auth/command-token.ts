import { ProblemError } from "../../../../model/problem.ts";
import type { Secrets } from "../../../../model/secrets.ts";
import { runToEnd } from "../../../../system/process/run-to-end.ts";
import { quoteCommand } from "../../../../system/process/shell.ts";
import type { CommandAuth } from "../../../credentials.ts";
import type { IssuedToken } from "./login.ts";

/** Far more than any server takes in a header. */
const MOST_BYTES = 64 * 1024;

/** Runs the command, whose output is the token. No message quotes that output, since a token may be anywhere in it. */
export async function tokenFromCommand(
  { command }: CommandAuth,
  timeoutMs: number,
  secrets: Secrets,
): Promise<IssuedToken> {
  let output: Buffer = Buffer.alloc(0);
  const onOutput = (chunk: Uint8Array): void => {
    if (output.length <= MOST_BYTES) output = Buffer.concat([output, chunk]);
  };
  const failure = await runToEnd(command, { timeoutMs, onOutput });
  const value = output
    .toString()
    .trim()
    .replace(/^Bearer +/i, "");
  if (failure) {
    // The command's standard error is shown, and may repeat the token.
    secrets.addHeader("authorization", value);
    throw new ProblemError({ ...failure, message: `the auth command failed: ${failure.message}` });
  }
  if (/^\S+$/.test(value) && output.length <= MOST_BYTES) return { value };
  throw new ProblemError({
    message: `the auth command printed ${value === "" ? "no token" : "more than a token"}`,
    facts: [["auth command", quoteCommand(command)]],
    hint: "it must write the token to its standard output, and nothing else",
  });
}
