import { fetchToken, type OAuthClientProvider, selectClientAuthMethod } from "@modelcontextprotocol/sdk/client/auth.js";
import { ClientCredentialsProvider, PrivateKeyJwtProvider } from "@modelcontextprotocol/sdk/client/auth-extensions.js";
import type { AuthorizationServerMetadata, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { Notify } from "../../../../model/event.ts";
import type { Secrets } from "../../../../model/secrets.ts";
import type { ClientAuth } from "../../../credentials.ts";
import { LONGEST_TIMER_MS } from "../../../deadline.ts";
import type { ServerSettings } from "../../../session.ts";
import { Endpoint, HttpError } from "../endpoint.ts";
import { sender } from "../network.ts";
import { discoverIssuer, discoverResource } from "./discovery.ts";
import { issuerFetch } from "./issuer-fetch.ts";
import type { IssuedToken } from "./login.ts";
import type { RefreshToken } from "./refresh-token.ts";

export interface OAuthServices {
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
export class OAuthClient {
  #discovered?: Discovered;

  constructor(
    private readonly auth: ClientAuth,
    private readonly server: ServerSettings,
    private readonly services: OAuthServices,
  ) {}

  async issue(): Promise<IssuedToken> {
    const { refreshToken } = this.services;
    this.#discovered ??= await this.#discover();
    const discovered = this.#discovered;
    const tokens = await (refreshToken?.spend((token) => this.#request(discovered, token)) ??
      this.#request(discovered));
    const { access_token: value, token_type: type, expires_in: seconds = 0 } = tokens;
    if (type.toLowerCase() === "bearer") return { value, lifetimeMs: seconds > 0 ? seconds * 1000 : undefined };
    throw new HttpError({ message: `the issuer ${this.auth.issuer} gave a token of the type ${type}, and not Bearer` });
  }

  get #timeoutMs(): number {
    return Math.min(this.services.timeoutMs, LONGEST_TIMER_MS);
  }

  #fetchFn(): FetchLike {
    return issuerFetch(this.auth.issuer, sender(this.server.tls), this.#timeoutMs, this.services.secrets);
  }

  async #discover(): Promise<Discovered> {
    const { issuer } = this.auth;
    const signal = AbortSignal.timeout(this.#timeoutMs);
    const resource = await discoverResource(new Endpoint(this.server), issuer, signal, this.services.notify);
    return { resource, metadata: await discoverIssuer(issuer, this.#fetchFn()) };
  }

  async #request({ resource, metadata }: Discovered, refreshToken?: string): Promise<OAuthTokens> {
    const { issuer } = this.auth;
    const provider = providerFor(this.auth, metadata);
    // The SDK's `refreshAuthorization` cannot ask for a scope, so the provider is given the other grant instead.
    if (refreshToken !== undefined) {
      provider.prepareTokenRequest = (scope) =>
        new URLSearchParams({ grant_type: "refresh_token", refresh_token: refreshToken, ...(scope && { scope }) });
    }
    try {
      return await fetchToken(provider, issuer, { metadata, resource, fetchFn: this.#fetchFn() });
    } catch (error) {
      // The parser's own message may quote the response, and a token with it.
      if (!(error instanceof SyntaxError) && (error as Error).name !== "ZodError") throw error;
      throw new HttpError({ message: `the issuer ${issuer} answered without an access_token and its token_type` });
    }
  }
}
