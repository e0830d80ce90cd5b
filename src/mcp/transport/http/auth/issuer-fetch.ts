import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { formatDuration } from "../../../../model/duration.ts";
import { member, tryParseJson } from "../../../../model/json.ts";
import { ProblemError } from "../../../../model/problem.ts";
import type { Secrets } from "../../../../model/secrets.ts";
import { readText } from "../body.ts";
import type { SendRequest } from "../network.ts";
import { networkProblem } from "../problems.ts";
import { LoginDenied } from "./login.ts";

/** Statuses that say "not now", where the others under 500 say "no". */
const PASSING: readonly number[] = [408, 429];

/** The issuer turned a refresh token or a client down. The SDK's own error would lose the status and unusual codes. */
function denial(issuer: string, { status, headers }: Response, body: string): ProblemError {
  const fields = tryParseJson(body);
  const reasons = ["error", "error_description"]
    .map((key) => member(fields, key))
    .filter((it) => typeof it === "string");
  const facts = { body: reasons.length > 0 ? "" : body.trim(), "Retry-After": headers.get("retry-after") ?? "" };
  const isFinal = status < 500 && !PASSING.includes(status);
  return new (isFinal ? LoginDenied : ProblemError)({
    message: [`the issuer ${issuer} refused the login with HTTP ${status}`, ...reasons].join(": "),
    facts: Object.entries(facts).filter(([, value]) => value !== ""),
  });
}

/** An issuer's error may quote the request. */
function learnCredentials({ headers, body }: RequestInit, secrets: Secrets): void {
  secrets.addHeader("authorization", new Headers(headers).get("authorization") ?? "");
  if (body instanceof URLSearchParams) secrets.add(body.get("client_assertion") ?? "");
}

/** The `fetch` that the SDK gets for one login, all of whose requests share the time. It throws only ProblemErrors. */
export function issuerFetch(issuer: string, send: SendRequest, timeoutMs: number, secrets: Secrets): FetchLike {
  const signal = AbortSignal.timeout(timeoutMs);
  return async (address, init = {}) => {
    const url = new URL(address);
    learnCredentials(init, secrets);
    let response: Response;
    let body: string;
    try {
      response = await send(url, { ...init, signal });
      body = await readText(response);
    } catch (error) {
      if (signal.aborted)
        throw new ProblemError({ message: `the issuer ${issuer} did not answer within ${formatDuration(timeoutMs)}` });
      const { message, hint } = networkProblem(error, url);
      const about = (text: string): string => text.replace("the server", "it");
      throw new ProblemError({
        message: `cannot reach the issuer ${issuer}: ${about(message)}`,
        hint: hint && about(hint),
      });
    }
    if (init.method === "POST" && response.status >= 400) throw denial(issuer, response, body);
    const target = response.status >= 300 && URL.parse(response.headers.get("location") ?? "", url.href);
    if (target && target.origin !== url.origin && init.method === "POST")
      throw new LoginDenied({
        message: `the issuer ${issuer} redirected to ${target.origin}, which gets no credentials`,
      });
    return new Response(body || null, response);
  };
}
