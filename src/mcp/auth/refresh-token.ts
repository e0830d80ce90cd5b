import type { OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";
import type { Notify } from "../../base/event.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { canonicalIssuer } from "./issuer.ts";

/**
 * A refresh token, or the one that the issuer has given in its place. Issuers revoke the whole login when an old one
 * is used again, so all the scopes, servers and runs that start from one token take turns with it.
 */
export class RefreshToken {
  /** A spent token stays spent, so this outlives a run: `serve` and `--watch` make many in one process. */
  static readonly #known = new Map<string, RefreshToken>();
  #turn: Promise<unknown> = Promise.resolve();
  #wasReplaced = false;

  static of(issuer: string, given: string): RefreshToken {
    const key = JSON.stringify([canonicalIssuer(issuer), given]);
    return RefreshToken.#known.getOrInsertComputed(key, () => new RefreshToken(given));
  }

  private constructor(private value: string) {}

  spend(request: (token: string) => Promise<OAuthTokens>, secrets: Secrets, notify: Notify): Promise<OAuthTokens> {
    const spent = this.#turn.then(async () => {
      // It may have come in another run, which had secrets of its own.
      secrets.add(this.value);
      const tokens = await request(this.value);
      if (tokens.refresh_token && tokens.refresh_token !== this.value) this.#replace(tokens.refresh_token, notify);
      return tokens;
    });
    this.#turn = spent.catch(() => {});
    return spent;
  }

  #replace(value: string, notify: Notify): void {
    this.value = value;
    if (this.#wasReplaced) return;
    this.#wasReplaced = true;
    notify("note", {
      message: "the issuer has replaced the refresh token, so the one given may not work for another run",
    });
  }
}
