import { messageOf, ProblemError } from "../../base/problem.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { runToEnd } from "../../base/system/process/child.ts";
import { quoteCommand } from "../../base/system/process/shell.ts";
import type { CommandAuth } from "../credentials.ts";
import type { TokenSource } from "../http/endpoint.ts";
import { asFailedLogin } from "../http-error.ts";

/** A token is renewed this long before it expires, or half way through a shorter life. */
const MARGIN_MS = 60_000;
/** What a header can carry as one word. */
const TOKEN = /^[!-~]+$/;

interface IssuedToken {
  readonly value: string;
  readonly lifetimeMs?: number;
}

/** Gets a new token, or throws a ProblemError. */
export type IssueToken = () => Promise<IssuedToken>;

/** The issuer's own no. Asking again would get the same, and might lock the account. */
export class LoginDenied extends ProblemError {}

/** The time left to a JWT. Undefined for any other token, and where the clocks disagree too much to tell. */
function lifetimeOfJwt(token: string): number | undefined {
  try {
    const { exp } = JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
    const leftMs = exp * 1000 - Date.now();
    return leftMs > 0 ? leftMs : undefined;
  } catch {
    return undefined;
  }
}

/** One token for all the sessions that log in alike. However many ask for a new one, it is fetched once. */
export class Login implements TokenSource {
  #token?: string;
  /** By the wall clock, which keeps going while the machine sleeps. */
  #renewAt = 0;
  #renewal?: Promise<string>;

  constructor(
    private readonly issue: IssueToken,
    private readonly secrets: Secrets,
  ) {}

  current(): string | Promise<string> {
    if (this.#token !== undefined && Date.now() < this.#renewAt) return this.#token;
    this.#token = undefined;
    this.#renewal ??= this.#renew();
    return this.#renewal;
  }

  discard(token: string): void {
    if (this.#token === token) this.#token = undefined;
  }

  async #renew(): Promise<string> {
    const askedAt = Date.now();
    try {
      const { value, lifetimeMs = lifetimeOfJwt(value) ?? Number.POSITIVE_INFINITY } = await this.issue();
      this.secrets.add(value);
      if (!TOKEN.test(value))
        throw new ProblemError({ message: "the login gave a token that no HTTP header can carry" });
      this.#token = value;
      this.#renewAt = askedAt + Math.max(lifetimeMs / 2, lifetimeMs - MARGIN_MS);
      this.#renewal = undefined;
      return value;
    } catch (error) {
      if (!(error instanceof LoginDenied)) this.#renewal = undefined;
      const problem =
        error instanceof ProblemError ? error.problem : { message: `the login failed: ${messageOf(error)}` };
      throw new ProblemError(asFailedLogin(problem));
    }
  }
}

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
