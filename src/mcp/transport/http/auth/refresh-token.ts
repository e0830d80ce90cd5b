import type { Notify } from "../../../../model/event.ts";
import type { Secrets } from "../../../../model/secrets.ts";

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
