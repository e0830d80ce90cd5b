import { badInput, type FatalError } from "../base/fatal.ts";

/** The algorithms that can sign a client's assertion, given a private key. */
export const ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512"] as const;
export type Algorithm = (typeof ALGORITHMS)[number];

/** A program whose output is the token. */
export interface CommandAuth {
  readonly command: readonly string[];
}

/** Where a client's secret goes: in the Authorization header, or in the form. */
export const SECRET_METHODS = ["basic", "post"] as const;
export type SecretMethod = (typeof SECRET_METHODS)[number];

/** A client's private key, and what its assertions say. */
export interface SigningKey {
  /** As PKCS #8. */
  readonly pem: string;
  readonly algorithm: Algorithm;
  readonly id?: string;
  /** Those of its certificate, by their names in a JWT's header. */
  readonly thumbprints?: { readonly x5t: string; readonly "x5t#S256": string };
  readonly audience?: string;
}

/** An OAuth client. With a refresh token that is the grant, and otherwise the client's own credentials are. */
export interface ClientAuth {
  readonly issuer: string;
  readonly clientId: string;
  readonly clientSecret?: string;
  readonly method?: SecretMethod;
  readonly privateKey?: SigningKey;
  readonly refreshToken?: string;
  /** Undefined leaves it to the server, and empty text asks for none. */
  readonly scope?: string;
  /** Undefined leaves it to the server, and `false` sends none. */
  readonly resource?: string | false;
  readonly audience?: string;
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

/** The headers of `--header`, by name. */
export type GivenHeaders = ReadonlyMap<string, string>;

/** Header names are the same in any case, so a given one replaces its namesake however that is spelled. */
export function withHeaders<T>(own: Iterable<readonly [string, T]>, given: ReadonlyMap<string, T>): Map<string, T> {
  const replaced = new Set([...given.keys()].map((name) => name.toLowerCase()));
  return new Map([...[...own].filter(([name]) => !replaced.has(name.toLowerCase())), ...given]);
}

export function headersWithoutUrl(): FatalError {
  return badInput({ message: "--header has no effect on a server without a url" });
}
