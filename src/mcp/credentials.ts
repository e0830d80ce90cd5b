/** The algorithms with which the SDK can sign a client's assertion, given a private key. */
export const ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512"] as const;
export type Algorithm = (typeof ALGORITHMS)[number];

/** A program whose output is the token. */
export interface CommandAuth {
  readonly command: readonly string[];
}

/** An OAuth client. With a refresh token that is the grant, and otherwise the client's own credentials are. */
export interface ClientAuth {
  readonly issuer: string;
  readonly clientId: string;
  readonly clientSecret?: string;
  /** As PKCS #8, in PEM. */
  readonly privateKey?: { readonly pem: string; readonly algorithm: Algorithm };
  readonly refreshToken?: string;
  readonly scope?: string;
}

export type AuthSettings = CommandAuth | ClientAuth;

/** Each setting is the PEM text of a file. */
export interface TlsSettings {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
}

export function isAuthorization(header: string): boolean {
  return header.toLowerCase() === "authorization";
}

export const TWO_TOKENS = "auth and an Authorization header cannot both give the token";
