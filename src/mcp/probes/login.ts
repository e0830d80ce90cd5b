// The probes of a server behind a login. They send no credentials.

import { asFatal } from "../../base/fatal.ts";
import { type Problem, problemOf } from "../../base/problem.ts";
import { listed } from "../../base/words.ts";
import { isAuthorization } from "../credentials.ts";
import { Endpoint } from "../http/endpoint.ts";
import { sender } from "../http/network.ts";
import { asksToWait, factsOf, httpErrorIn } from "../http-error.ts";
import type { ServerSettings } from "../session.ts";
import { signalFor } from "./http.ts";
import { broken, KEPT, type Probe, type Subject } from "./probe.ts";

const DISCOVERY = "basic/authorization/authorization-server-discovery";

/** Undefined for a server that is given no token. */
function withoutToken(settings: ServerSettings): ServerSettings | undefined {
  const { url, auth, headers } = settings;
  if (url === undefined || !(auth || Object.keys(headers).some(isAuthorization))) return undefined;
  const others = Object.entries(headers).filter(([name]) => !isAuthorization(name));
  return { ...settings, auth: undefined, headers: Object.fromEntries(others) };
}

function namedIssuer({ settings: { auth } }: Subject): string | undefined {
  return auth && "issuer" in auth ? auth.issuer : undefined;
}

/** The issuers in the server's metadata. Undefined where that is on another host, which is never asked. */
async function advertised(subject: Subject, anonymous: ServerSettings): Promise<readonly string[] | undefined> {
  const { askForChallenge, serverMetadata } = await import("../auth/resource.ts");
  const [server, signal] = [new Endpoint(anonymous), signalFor(subject)];
  const address = (await askForChallenge(server, anonymous.transport, signal))?.resourceMetadataUrl;
  if (address && address.origin !== server.url.origin) return undefined;
  return (await serverMetadata(server, address, signal))?.authorization_servers ?? [];
}

export const challenge: Probe = {
  name: "challenge",
  sections: [
    "basic/authorization#protected-resource-metadata-discovery-requirements",
    `${DISCOVERY}#protected-resource-metadata-discovery-requirements`,
  ],
  mend: 'answer 401 with WWW-Authenticate: Bearer resource_metadata="URL", and list the authorization_servers there',
  async run(subject) {
    const anonymous = withoutToken(subject.settings);
    if (!anonymous) return undefined;
    const [refusal, issuers] = await Promise.all([
      subject.connect(anonymous).then(
        (session) => session.close(),
        (error) => asFatal(error).problems[0] as Problem,
      ),
      advertised(subject, anonymous),
    ]);
    // A server may list its tools to all, and ask for a token only at a call.
    if (!refusal) return broken("described", "the server lists its tools without a token, so no challenge was seen");
    // A server should use OAuth. The rest is demanded only of one that does, in a revision that has this metadata.
    const usesOAuth = namedIssuer(subject) !== undefined || issuers?.length !== 0;
    const demand = usesOAuth && subject.session.info.protocolVersion >= "2025-06-18" ? "MUST" : "SHOULD";
    const response = httpErrorIn(refusal);
    if (asksToWait(response)) return { kind: "skipped", why: "the server asked us to wait" };
    if (response?.status !== 401)
      return broken(demand, { message: `a request without a token got no 401: ${refusal.message}` });
    if (!/(?:^|,)\s*Bearer\b/i.test(response.headers["www-authenticate"] ?? ""))
      return broken(demand, { message: "the 401 has no Bearer challenge", facts: factsOf(response) });
    return issuers?.length !== 0 ? KEPT : broken(demand, "the server publishes no metadata that names an issuer");
  },
};

export const issuer: Probe = {
  name: "issuer",
  sections: [
    "basic/authorization#authorization-server-metadata-discovery",
    `${DISCOVERY}#authorization-server-metadata-discovery`,
  ],
  mend: "spell the issuer the same in both documents, down to a slash at its end",
  async run(subject) {
    const anonymous = withoutToken(subject.settings);
    const issuers = anonymous ? await advertised(subject, anonymous) : [];
    if (!anonymous || issuers?.length === 0) return undefined;
    if (!issuers) return { kind: "skipped", why: "the server's metadata is on another host, which is not asked" };
    // A server must not lead us to a host that the user has not named.
    const own = new URL(anonymous.url as string).origin;
    const asked = namedIssuer(subject) ?? issuers.find((url) => URL.parse(url)?.origin === own);
    if (asked === undefined)
      return { kind: "skipped", why: "an issuer on another host is asked only if auth names it" };
    const { discoverIssuer, issuerFetch } = await import("../auth/issuer.ts");
    try {
      const fetch = issuerFetch(asked, sender(anonymous.tls), subject.options.timeoutMs, subject.secrets);
      const { issuer: name } = await discoverIssuer(asked, fetch);
      if (issuers.includes(name)) return KEPT;
      return broken("MUST", `the server names the issuer ${listed(issuers, "or")}, which calls itself ${name}`);
    } catch (error) {
      return broken("MUST", problemOf(error));
    }
  },
};
