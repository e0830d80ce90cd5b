import { formatDuration } from "../../base/duration.ts";
import type { Notify } from "../../base/event.ts";
import { messageOf, type Problem, ProblemError } from "../../base/problem.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { runToEnd } from "../../base/system/process/child.ts";
import { quoteCommand } from "../../base/system/process/shell.ts";
import { pause } from "../../base/system/wait.ts";
import type { CommandAuth } from "../credentials.ts";
import type { TokenSource } from "../http/endpoint.ts";
import { asFailedLogin } from "../http-error.ts";

/** A token is renewed this long before it expires, or half way through a shorter life. */
const MARGIN_MS = 60_000;
/** The least pause before an issuer is asked again. It doubles each time in a row. */
const PAUSE_MS = { first: 500, longest: 8000 } as const;
/** What a header can carry as one word. */
const TOKEN = /^[!-~]+$/;

interface IssuedToken {
  readonly value: string;
  readonly lifetimeMs?: number;
}

/** Gets a new token, or throws a ProblemError. `refusal` has the headers of the server's last 401. */
export type IssueToken = (refusal: Headers | undefined) => Promise<IssuedToken>;

export interface LoginContext {
  readonly secrets: Secrets;
  readonly notify: Notify;
  readonly timeoutMs: number;
}

/** The issuer's own no. Asking again would get the same, and might lock the account. */
export class LoginDenied extends ProblemError {}

/** The issuer's "not now". It has `waitMs` where it asks us to come back. */
export class IssuerUnavailable extends ProblemError {
  constructor(
    problem: Problem,
    readonly waitMs?: number,
  ) {
    super(problem);
  }
}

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
  /** All times are by the wall clock, which keeps going while the machine sleeps. */
  #token?: { readonly value: string; readonly renewAt: number; readonly expiresAt: number };
  /** Set while the issuer is unavailable: when it may be asked again, and how often it has failed. */
  #setback?: { readonly until: number; readonly times: number; readonly error: IssuerUnavailable };
  #refusal?: Headers;
  #renewal?: Promise<string>;

  constructor(
    private readonly issue: IssueToken,
    private readonly context: LoginContext,
  ) {}

  current(): string | Promise<string> {
    const usable = this.#usable();
    if (usable !== undefined) return usable;
    this.#renewal ??= this.#renew();
    return this.#renewal;
  }

  discard(token: string, refusal: Headers): void {
    if (this.#token?.value !== token) return;
    this.#token = undefined;
    this.#refusal = refusal;
  }

  /** The token, unless it is due for renewal. While the issuer is unavailable, it serves until it expires. */
  #usable(): string | undefined {
    if (!this.#token) return undefined;
    const { value, renewAt, expiresAt } = this.#token;
    return Date.now() < Math.min(this.#setback?.until ?? renewAt, expiresAt) ? value : undefined;
  }

  async #renew(): Promise<string> {
    try {
      const value = await this.#waitForToken();
      this.#renewal = undefined;
      return value;
    } catch (error) {
      if (!(error instanceof LoginDenied)) this.#renewal = undefined;
      const problem =
        error instanceof ProblemError ? error.problem : { message: `the login failed: ${messageOf(error)}` };
      throw new ProblemError(asFailedLogin(problem));
    }
  }

  /** Asks again for as long as the issuer says to wait, and the timeout allows. */
  async #waitForToken(): Promise<string> {
    const giveUpAt = Date.now() + this.context.timeoutMs;
    for (;;) {
      await this.#waitOutSetback(giveUpAt);
      try {
        return await this.#fetchToken();
      } catch (error) {
        if (!(error instanceof IssuerUnavailable)) throw error;
        const times = this.#setback?.times ?? 0;
        const waitMs = Math.max(error.waitMs ?? 0, Math.min(PAUSE_MS.first * 2 ** times, PAUSE_MS.longest));
        this.#setback = { until: Date.now() + waitMs, times: times + 1, error };
        const usable = this.#usable();
        if (usable !== undefined) return usable;
        if (error.waitMs === undefined) throw error;
      }
    }
  }

  async #waitOutSetback(giveUpAt: number): Promise<void> {
    const { until = 0, error } = this.#setback ?? {};
    if (error?.waitMs === undefined || until <= Date.now()) return;
    const { problem } = error;
    if (until > giveUpAt) {
      const hint = `a login waits no longer than --timeout, which is ${formatDuration(this.context.timeoutMs)}`;
      throw new ProblemError({ ...problem, hint });
    }
    this.context.notify("note", { message: `waiting to log in again, since ${problem.message}` });
    await pause(until - Date.now());
  }

  async #fetchToken(): Promise<string> {
    const askedAt = Date.now();
    const { value, lifetimeMs = lifetimeOfJwt(value) ?? Number.POSITIVE_INFINITY } = await this.issue(this.#refusal);
    this.context.secrets.add(value);
    if (!TOKEN.test(value)) throw new ProblemError({ message: "the login gave a token that no HTTP header can carry" });
    const renewAt = askedAt + Math.max(lifetimeMs / 2, lifetimeMs - MARGIN_MS);
    this.#token = { value, renewAt, expiresAt: askedAt + lifetimeMs };
    this.#setback = undefined;
    return value;
  }
}

/** Far more than any server takes in a header. */
const MOST_BYTES = 64 * 1024;

/** Runs the command, whose output is the token. No message quotes that output, since a token may be anywhere in it. */
export async function tokenFromCommand(
  { command }: CommandAuth,
  { timeoutMs, secrets }: LoginContext,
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
