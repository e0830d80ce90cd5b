import type { KeyObject, X509Certificate } from "node:crypto";
import { addNew } from "../base/collections.ts";
import { refuseAny } from "../base/fatal.ts";
import { textOf } from "../base/json.ts";
import { type Problem, ProblemError, problemsIn } from "../base/problem.ts";
import type { Row } from "../base/row.ts";
import { SHORTEST } from "../base/secrets/credentials.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import type { Inputs } from "../base/system/files/inputs.ts";
import { type PemFile, pemProblem, readCertificates, readPrivateKey } from "../base/system/pem.ts";
import { type KeyLayers, Keys } from "../language/template/keys.ts";
import { isPending, templatesIn } from "../language/template/references.ts";
import { Scope } from "../language/template/scope.ts";
import type { Template } from "../language/template/template.ts";
import type { Algorithm, AuthSettings, ClientAuth, SigningKey, TlsSettings } from "../mcp/credentials.ts";
import { builtinsOf } from "./builtins.ts";
import type { AuthPlan, ClientPlan, Plan, ServerPlan, TlsPlan } from "./plan.ts";
import type { Scanner } from "./scan.ts";

const CURVES: Readonly<Record<string, Algorithm>> = { prime256v1: "ES256", secp384r1: "ES384", secp521r1: "ES512" };

/** What it takes to fill in a server's credentials. */
export interface CredentialContext {
  readonly scope: Scope;
  readonly secrets: Secrets;
}

/** A blank value counts as left out, so that each row of a table can give the credentials that it has. */
function givenText(template: Template | undefined, scope: Scope): string | undefined {
  return template?.render(scope).trim() || undefined;
}

function fileOf(key: string, template: Template | undefined, context: CredentialContext): PemFile | undefined {
  const path = givenText(template, context.scope);
  return template && path !== undefined ? { key, path: template.pathTo(path), place: template.place } : undefined;
}

function secretKey(file: PemFile, secrets: Secrets): ReturnType<typeof readPrivateKey> {
  const key = readPrivateKey(file);
  for (const text of [key.written, key.pem]) secrets.add(text.replace(/-----[A-Z ]+-----/g, "").trim());
  return key;
}

/** The algorithms that a key can sign with. The first is the usual one. */
function algorithmsOf({ asymmetricKeyType, asymmetricKeyDetails }: KeyObject): readonly Algorithm[] {
  if (asymmetricKeyType === "rsa") return ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"];
  const ofCurve = CURVES[asymmetricKeyDetails?.namedCurve ?? ""];
  return ofCurve ? [ofCurve] : [];
}

function certificateOf(keyFile: PemFile, key: KeyObject, file: PemFile): ReturnType<typeof readCertificates> {
  const certificates = readCertificates(file);
  if (!certificates.first.checkPrivateKey(key)) throw pemProblem(keyFile, `is not the key of ${file.path}`);
  return certificates;
}

function thumbprintsOf({ raw }: X509Certificate): SigningKey["thumbprints"] {
  return { x5t: Bun.SHA1.hash(raw, "base64url"), "x5t#S256": Bun.SHA256.hash(raw, "base64url") };
}

function signingKey(plan: ClientPlan, context: CredentialContext): SigningKey | undefined {
  const file = fileOf("private_key", plan.private_key, context);
  if (!file) return undefined;
  const { pem, parsed } = secretKey(file, context.secrets);
  const possible = algorithmsOf(parsed);
  if (!possible[0]) throw pemProblem(file, "holds neither an RSA key nor one on P-256, P-384 or P-521");
  const algorithm = plan.algorithm?.resolve(context.scope) ?? possible[0];
  if (!possible.includes(algorithm))
    throw pemProblem(file, `holds a key that cannot sign with ${algorithm}`, `write algorithm: ${possible[0]}`);
  const certificate = fileOf("certificate", plan.certificate, context);
  return {
    pem,
    algorithm,
    id: givenText(plan.key_id, context.scope),
    thumbprints: certificate && thumbprintsOf(certificateOf(file, parsed, certificate).first),
    audience: givenText(plan.assertion_audience, context.scope),
  };
}

function fillClient(plan: ClientPlan, context: CredentialContext): ClientAuth | undefined {
  const [clientId, clientSecret, refreshToken, audience] = [
    plan.client_id,
    plan.client_secret,
    plan.refresh_token,
    plan.audience,
  ].map((template) => givenText(template, context.scope));
  if (clientId === undefined) return undefined;
  const privateKey = signingKey(plan, context);
  if (clientSecret && privateKey) {
    const message = "a client has a client_secret or a private_key, and not both";
    throw new ProblemError({ message, place: plan.private_key?.place });
  }
  if (!clientSecret && !privateKey && !refreshToken) {
    const key = (["client_secret", "private_key", "refresh_token"] as const).find((name) => plan[name]);
    throw new ProblemError({ message: `${key} is empty for the client "${clientId}"`, place: key && plan[key]?.place });
  }
  return {
    issuer: plan.issuer.resolve(context.scope) as string,
    clientId,
    clientSecret,
    method: plan.method?.resolve(context.scope),
    privateKey,
    refreshToken,
    // A row that tests a caller without scopes must not be given all that the server lists.
    scope: plan.scope?.render(context.scope).trim(),
    resource: plan.resource?.resolve(context.scope),
    audience,
  };
}

/** Undefined for a row that does not log in. Throws a ProblemError for credentials that could never work. */
export function fillAuth(plan: AuthPlan, context: CredentialContext): AuthSettings | undefined {
  if (!("command" in plan)) return fillClient(plan, context);
  const command = plan.command.flatMap((word) => word.bind(context.scope) ?? []).map(({ value }) => textOf(value));
  if (command[0]) return { command };
  throw new ProblemError({ message: "the auth command is empty", place: plan.command[0]?.place });
}

/** Reads the files. Throws a ProblemError for one that could never work. */
export function fillTls(plan: TlsPlan, context: CredentialContext): TlsSettings {
  const [caFile, certFile, keyFile] = (["ca", "cert", "key"] as const).map((key) => fileOf(key, plan[key], context));
  const ca = caFile && readCertificates(caFile).pem;
  if (!certFile) return { ca };
  if (!keyFile) throw pemProblem(certFile, "comes without a key");
  const key = secretKey(keyFile, context.secrets);
  return { ca, cert: certificateOf(keyFile, key.parsed, certFile).pem, key: key.pem };
}

function clientOf({ auth }: ServerPlan): Partial<ClientPlan> {
  return auth && !("command" in auth) ? auth : {};
}

/** The servers that the rondo writes out with credentials, by name. */
function serversWithCredentials({ servers }: Plan): [string, ServerPlan][] {
  return [...servers].flatMap(([name, server]) =>
    "configured" in server || !(server.auth || server.tls) ? [] : [[name, server]],
  );
}

/** Goes through a rondo's credentials before the run: masks the secrets, guards the files, and finds the mistakes. */
export class Credentials {
  readonly #servers: readonly [string, ServerPlan][];

  constructor(
    private readonly plan: Plan,
    private readonly secrets: Secrets,
    private readonly inputs: Inputs,
  ) {
    this.#servers = serversWithCredentials(plan);
  }

  /** Notes what is known without a row. It comes early, since a run that stops at a mistake still writes reports. */
  noteFixed(layers: KeyLayers): void {
    for (const [, server] of this.#servers) this.#note(server, this.#scope(layers));
  }

  /** Notes every row's credentials, and throws their problems. `reached` gives a server as the run will use it, if it will. */
  scanners(layers: KeyLayers, reached: (name: string) => ServerPlan | undefined): Scanner[] {
    const problems: Problem[] = [];
    const ofServers = this.#servers.map(([name, server]): Scanner => {
      const used = reached(name);
      const templates = templatesIn([server.auth, server.tls]).filter(({ isLiteral }) => !isLiteral);
      const seen = new Set<string>();
      const visit = (row: Row | undefined): void => {
        const scope = this.#scope(layers, row);
        if (!addNew(seen, JSON.stringify(templates.map((template) => template.renderOrSource(scope))))) return;
        this.#note(server, scope);
        if (used) problems.push(...this.#check(used, scope));
      };
      if (templates.length > 0) return { visit };
      visit(undefined);
      return {};
    });
    return [...ofServers, { end: () => refuseAny(problems) }];
  }

  #scope(layers: KeyLayers, row?: Row): Scope {
    return new Scope(new Keys(layers, builtinsOf(this.plan), row));
  }

  #note(server: ServerPlan, scope: Scope): void {
    const known = (
      templates: readonly (Template | undefined)[],
      use: (text: string, template: Template) => void,
    ): void => {
      // A missing key is reported by the search for those.
      for (const template of templates.filter((each) => each !== undefined))
        problemsIn(() => isPending(template, scope) || use(givenText(template, scope) ?? "", template));
    };
    const { client_secret, refresh_token, private_key, certificate } = clientOf(server);
    known([client_secret, refresh_token], (text) => this.secrets.addValue(text, SHORTEST.part));
    known([private_key, certificate, ...Object.values(server.tls ?? {})], (path, template) => {
      if (path.includes("-----BEGIN")) this.secrets.add(path);
      else if (path !== "") this.inputs.add(template.pathTo(path));
    });
  }

  #check({ auth, tls }: ServerPlan, scope: Scope): Problem[] {
    const context = { scope, secrets: this.secrets };
    // A file in the workspace is not there yet.
    return [
      ...problemsIn(() => auth && !isPending(auth, scope) && fillAuth(auth, context)),
      ...problemsIn(() => tls && !isPending(tls, scope) && fillTls(tls, context)),
    ];
  }
}
