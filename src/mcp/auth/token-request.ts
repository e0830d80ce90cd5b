import type { AddClientAuthentication, OAuthClientProvider } from "@modelcontextprotocol/sdk/client/auth.js";
import { fetchToken, selectClientAuthMethod } from "@modelcontextprotocol/sdk/client/auth.js";
import { ClientCredentialsProvider } from "@modelcontextprotocol/sdk/client/auth-extensions.js";
import type { AuthorizationServerMetadata, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ProblemError } from "../../base/problem.ts";
import type { ClientAuth, SigningKey } from "../credentials.ts";
import type { TokenTarget } from "./resource.ts";

/** An assertion is valid from a little before it was made, since the issuer's clock may be behind. */
const ASSERTION = { validFrom: "1 minute ago", validFor: "5 minutes" } as const;

/** Authenticates by RFC 7523. The SDK's own assertion has no way to name its key. */
function withAssertion(clientId: string, key: SigningKey, issuer: string): AddClientAuthentication {
  return async (_headers, form) => {
    const { importPKCS8, SignJWT } = await import("jose");
    const assertion = await new SignJWT({ iss: clientId, sub: clientId, aud: key.audience ?? issuer })
      .setProtectedHeader({ alg: key.algorithm, typ: "JWT", kid: key.id, ...key.thumbprints })
      .setJti(crypto.randomUUID())
      .setIssuedAt()
      .setNotBefore(ASSERTION.validFrom)
      .setExpirationTime(ASSERTION.validFor)
      .sign(await importPKCS8(key.pem, key.algorithm));
    // The RFC makes the id optional, but Entra requires it.
    form.set("client_id", clientId);
    form.set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
    form.set("client_assertion", assertion);
  };
}

/**
 * RFC 6749 has an issuer form-decode the id and secret of Basic authentication, but the SDK does not encode them.
 * Only what decoding would change is encoded, since some issuers do not decode.
 */
function forBasic(text: string, special: RegExp): string {
  return text.toWellFormed().replace(special, encodeURIComponent);
}

function providerFor(auth: ClientAuth, metadata: AuthorizationServerMetadata): OAuthClientProvider {
  const { issuer, clientId, clientSecret, privateKey } = auth;
  const supported = metadata.token_endpoint_auth_methods_supported ?? [];
  const method = selectClientAuthMethod({ client_id: clientId, client_secret: clientSecret }, supported);
  // A client that has only a refresh token has no secret, and the SDK then sends its id alone.
  const secret = clientSecret as string;
  const client =
    method === "client_secret_basic"
      ? { clientId: forBasic(clientId, /[%+:]|[^ -~]/gu), clientSecret: forBasic(secret, /[%+]|[^ -~]/gu) }
      : { clientId, clientSecret: secret };
  const provider: OAuthClientProvider = new ClientCredentialsProvider({ ...client, expectedIssuer: issuer });
  if (privateKey) provider.addClientAuthentication = withAssertion(clientId, privateKey, metadata.issuer);
  return provider;
}

interface TokenRequest extends TokenTarget {
  readonly metadata: AuthorizationServerMetadata;
  readonly fetchFn: FetchLike;
  /** The grant. Without one, the client's own credentials are. */
  readonly refreshToken?: string;
}

/** Asks the issuer's token endpoint once. */
export async function requestTokens(auth: ClientAuth, request: TokenRequest): Promise<OAuthTokens> {
  const { issuer, audience, method } = auth;
  const { resource, scope, refreshToken, fetchFn } = request;
  // Metadata lists what the issuer can do, but a client may be registered for just one of those methods.
  const only = method && { token_endpoint_auth_methods_supported: [`client_secret_${method}`] };
  const metadata = { ...request.metadata, ...only };
  const provider = providerFor(auth, metadata);
  // The SDK's own grants cannot name an audience, nor a scope beside a refresh token.
  provider.prepareTokenRequest = () =>
    new URLSearchParams({
      grant_type: refreshToken ? "refresh_token" : "client_credentials",
      ...(refreshToken && { refresh_token: refreshToken }),
      ...(scope && { scope }),
      ...(audience && { audience }),
    });
  try {
    return await fetchToken(provider, issuer, { metadata, resource, fetchFn });
  } catch (error) {
    // The parser's own message may quote the response, and a token with it.
    if (!(error instanceof SyntaxError) && (error as Error).name !== "ZodError") throw error;
    throw new ProblemError({ message: `the issuer ${issuer} answered without an access_token and its token_type` });
  }
}
