import type { AuthorizationServerMetadata, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ProblemError } from "../../base/problem.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { LONGEST_TIMER_MS } from "../../base/system/wait.ts";
import type { AuthSettings, ClientAuth } from "../credentials.ts";
import { Endpoint } from "../http/endpoint.ts";
import { sender } from "../http/network.ts";
import type { ConnectOptions, ServerSettings } from "../session.ts";
import { discoverIssuer, issuerFetch } from "./issuer.ts";
import { type IssueToken, Login, type LoginContext, tokenFromCommand } from "./login.ts";
import { RefreshToken } from "./refresh-token.ts";
import { askForChallenge, type Challenge, challengeIn, discoverTarget, type TokenTarget } from "./resource.ts";
import { requestTokens } from "./token-request.ts";

/** A run's logins, in memory only. Its rondos, jobs and restarts share one wherever their credentials are the same. */
export class Logins {
  readonly #logins = new Map<string, Login>();

  constructor(private readonly secrets: Secrets) {}

  for(auth: AuthSettings, server: ServerSettings, { timeoutMs, notify }: ConnectOptions): Login {
    // An issuer makes a token for one server, and may tie it to the client's certificate.
    const key = JSON.stringify("command" in auth ? auth : [auth, server.url, server.tls]);
    return this.#logins.getOrInsertComputed(key, () => {
      const context = { secrets: this.secrets, notify, timeoutMs: Math.min(timeoutMs, LONGEST_TIMER_MS) };
      const issue = "command" in auth ? () => tokenFromCommand(auth, context) : oauthTokens(auth, server, context);
      return new Login(issue, context);
    });
  }
}

/** Gets tokens for one server from the issuer that the rondo names. */
function oauthTokens(auth: ClientAuth, server: ServerSettings, context: LoginContext): IssueToken {
  const { issuer } = auth;
  const { secrets, notify, timeoutMs } = context;
  const newFetch = (): FetchLike => issuerFetch(issuer, sender(server.tls), timeoutMs, secrets);
  const saved = auth.refreshToken ? RefreshToken.of(issuer, auth.refreshToken) : undefined;
  let known: { readonly target: TokenTarget; readonly challenge?: Challenge } | undefined;
  let issuerMetadata: AuthorizationServerMetadata | undefined;

  /** The first challenge counts. A server that lets a ping in makes it only as it refuses a later request. */
  async function targetAfter(refusal: Headers | undefined): Promise<TokenTarget> {
    const late = refusal && challengeIn(refusal);
    if (known && (known.challenge || !late)) return known.target;
    const [endpoint, signal] = [new Endpoint(server), AbortSignal.timeout(timeoutMs)];
    const challenge = late ?? (await askForChallenge(endpoint, server.transport, signal));
    known = { challenge, target: await discoverTarget(endpoint, auth, challenge, signal, notify) };
    return known.target;
  }

  return async (refusal) => {
    const target = await targetAfter(refusal);
    issuerMetadata ??= await discoverIssuer(issuer, newFetch());
    const metadata = issuerMetadata;
    const request = (refreshToken?: string): Promise<OAuthTokens> =>
      requestTokens(auth, { ...target, metadata, refreshToken, fetchFn: newFetch() });
    const tokens = await (saved?.spend(request, secrets, notify) ?? request());
    const { access_token: value, token_type: type, expires_in: seconds = 0 } = tokens;
    if (type.toLowerCase() === "bearer") return { value, lifetimeMs: seconds > 0 ? seconds * 1000 : undefined };
    throw new ProblemError({ message: `the issuer ${issuer} gave a token of the type ${type}, and not Bearer` });
  };
}
