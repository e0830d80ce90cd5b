import { fetchToken, type OAuthClientProvider, selectClientAuthMethod } from "@modelcontextprotocol/sdk/client/auth.js";
import { ClientCredentialsProvider, PrivateKeyJwtProvider } from "@modelcontextprotocol/sdk/client/auth-extensions.js";
import type { AuthorizationServerMetadata, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { Notify } from "../../base/event.ts";
import { ProblemError } from "../../base/problem.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { LONGEST_TIMER_MS } from "../../base/system/wait.ts";
import type { AuthSettings, ClientAuth } from "../credentials.ts";
import { Endpoint } from "../http/endpoint.ts";
import { sender } from "../http/network.ts";
import type { ConnectOptions, ServerSettings } from "../session.ts";
import { discoverIssuer, discoverResource, issuerFetch } from "./issuer.ts";
import { type IssueToken, Login, tokenFromCommand } from "./login.ts";

/** A run's logins, in memory only. Its rondos, jobs and restarts share one wherever their credentials are the same. */
export class Logins {
  readonly #logins = new Map<string, Login>();
  readonly #refreshTokens = new Map<string, RefreshToken>();

  constructor(private readonly secrets: Secrets) {}

  for(auth: AuthSettings, server: ServerSettings, options: ConnectOptions): Login {
    // An issuer makes a token for one server, and may tie it to the client's certificate.
    const key = JSON.stringify("command" in auth ? auth : [auth, server.url, server.tls]);
    return this.#logins.getOrInsertComputed(key, () => new Login(this.#issuing(auth, server, options), this.secrets));
  }

  #issuing(auth: AuthSettings, server: ServerSettings, options: ConnectOptions): IssueToken {
    const { secrets } = this;
    const { timeoutMs, notify } = options;
    if ("command" in auth) return () => tokenFromCommand(auth, timeoutMs, secrets);
    const refreshToken = this.#refreshTokenOf(auth, options);
    return oauthTokens(auth, server, { secrets, notify, timeoutMs, refreshToken });
  }

  #refreshTokenOf({ issuer, refreshToken }: ClientAuth, { notify }: ConnectOptions): RefreshToken | undefined {
    if (refreshToken === undefined) return undefined;
    const create = (): RefreshToken => new RefreshToken(refreshToken, this.secrets, notify);
    return this.#refreshTokens.getOrInsertComputed(JSON.stringify([issuer, refreshToken]), create);
  }
}

interface OAuthOptions {
  readonly secrets: Secrets;
  readonly notify: Notify;
  readonly timeoutMs: number;
  readonly refreshToken?: RefreshToken;
}

interface Discovered {
  readonly resource: string | undefined;
  readonly metadata: AuthorizationServerMetadata;
}

/**
 * RFC 6749 has an issuer form-decode the id and secret of Basic authentication, but the SDK does not encode them.
 * Only what decoding would change is encoded, since some issuers do not decode.
 */
function forBasic(text: string, special: RegExp): string {
  return text.toWellFormed().replace(special, encodeURIComponent);
}

function providerFor(auth: ClientAuth, metadata: AuthorizationServerMetadata): OAuthClientProvider {
  const { issuer, clientId, clientSecret, privateKey, scope } = auth;
  const common = { clientId, scope, expectedIssuer: issuer };
  if (privateKey)
    return new PrivateKeyJwtProvider({ ...common, privateKey: privateKey.pem, algorithm: privateKey.algorithm });
  const supported = metadata.token_endpoint_auth_methods_supported ?? [];
  const method = selectClientAuthMethod({ client_id: clientId, client_secret: clientSecret }, supported);
  // A client that has only a refresh token has no secret, and the SDK then sends its id alone.
  const secret = clientSecret as string;
  if (method !== "client_secret_basic") return new ClientCredentialsProvider({ ...common, clientSecret: secret });
  return new ClientCredentialsProvider({
    ...common,
    clientId: forBasic(clientId, /[%+:]|[^ -~]/gu),
    clientSecret: forBasic(secret, /[%+]|[^ -~]/gu),
  });
}

/** Gets tokens for one server from the issuer that the rondo names. */
function oauthTokens(auth: ClientAuth, server: ServerSettings, options: OAuthOptions): IssueToken {
  const { issuer } = auth;
  const { secrets, notify, refreshToken } = options;
  const timeoutMs = Math.min(options.timeoutMs, LONGEST_TIMER_MS);
  const newFetch = (): FetchLike => issuerFetch(issuer, sender(server.tls), timeoutMs, secrets);
  let discovered: Discovered | undefined;

  async function request(grant?: string): Promise<OAuthTokens> {
    const { resource, metadata } = discovered as Discovered;
    const provider = providerFor(auth, metadata);
    // The SDK's `refreshAuthorization` cannot ask for a scope, so the provider is given the other grant instead.
    if (grant !== undefined) {
      provider.prepareTokenRequest = (scope) =>
        new URLSearchParams({ grant_type: "refresh_token", refresh_token: grant, ...(scope && { scope }) });
    }
    try {
      return await fetchToken(provider, issuer, { metadata, resource, fetchFn: newFetch() });
    } catch (error) {
      // The parser's own message may quote the response, and a token with it.
      if (!(error instanceof SyntaxError) && (error as Error).name !== "ZodError") throw error;
      throw new ProblemError({ message: `the issuer ${issuer} answered without an access_token and its token_type` });
    }
  }

  return async () => {
    discovered ??= {
      resource: await discoverResource(new Endpoint(server), issuer, AbortSignal.timeout(timeoutMs), notify),
      metadata: await discoverIssuer(issuer, newFetch()),
    };
    const tokens = await (refreshToken?.spend(request) ?? request());
    const { access_token: value, token_type: type, expires_in: seconds = 0 } = tokens;
    if (type.toLowerCase() === "bearer") return { value, lifetimeMs: seconds > 0 ? seconds * 1000 : undefined };
    throw new ProblemError({ message: `the issuer ${issuer} gave a token of the type ${type}, and not Bearer` });
  };
}

/**
 * A refresh token, or the one that the issuer has given in its place. Issuers revoke the whole login when an old one
 * is used again, so all the scopes and servers that start from one token take turns with it.
 */
export class RefreshToken {
  #turn: Promise<unknown> = Promise.resolve();
  #wasReplaced = false;

  constructor(
    private value: string,
    private readonly secrets: Secrets,
    private readonly notify: Notify,
  ) {}

  spend<T extends { readonly refresh_token?: string }>(request: (token: string) => Promise<T>): Promise<T> {
    const spent = this.#turn.then(async () => {
      const tokens = await request(this.value);
      if (tokens.refresh_token && tokens.refresh_token !== this.value) this.#replace(tokens.refresh_token);
      return tokens;
    });
    this.#turn = spent.catch(() => {});
    return spent;
  }

  #replace(value: string): void {
    this.secrets.add(value);
    this.value = value;
    if (this.#wasReplaced) return;
    this.#wasReplaced = true;
    this.notify("note", {
      message: "the issuer has replaced the refresh token, so the one given may not work for another run",
    });
  }
}
