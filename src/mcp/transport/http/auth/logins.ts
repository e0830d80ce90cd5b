import type { Secrets } from "../../../../model/secrets.ts";
import type { AuthSettings, ClientAuth } from "../../../credentials.ts";
import type { ConnectOptions, ServerSettings } from "../../../session.ts";
import { tokenFromCommand } from "./command-token.ts";
import { type IssueToken, Login } from "./login.ts";
import { oauthTokens } from "./oauth.ts";
import { RefreshToken } from "./refresh-token.ts";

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
