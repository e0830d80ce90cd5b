import type { JsonObject } from "../base/json.ts";
import { ProblemError } from "../base/problem.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import type { Scope } from "../language/template/scope.ts";
import type { Template } from "../language/template/template.ts";
import { filledTexts, filledWords, isAllBlank, type ValueTemplate } from "../language/template/value.ts";
import { isAuthorization, TWO_TOKENS } from "../mcp/credentials.ts";
import type { Root, ServerSettings } from "../mcp/session.ts";
import { filledMap } from "../steps/actions/args.ts";
import { type CredentialContext, fillAuth, fillTls } from "./credentials.ts";
import type { ServerPlan, ServicePlan } from "./plan.ts";

/** A path becomes a `file:` URL. Blank text would stand for the current folder, which nobody means. */
function rootOf(text: string, name: string | undefined, written: Template): Root {
  if (text.trim() === "")
    throw new ProblemError({ message: "a root is blank", hint: "to leave it out, add | optional" });
  const uri = /^[a-z][a-z\d+.-]+:\/\//i.test(text) ? text : Bun.pathToFileURL(written.pathTo(text)).href;
  return name === undefined ? { uri } : { uri, name };
}

/** A blank cell leaves its extension out, so that one table can test a tool and its fallback. */
function filledExtensions(extensions: NonNullable<ServerPlan["extensions"]>, scope: Scope): JsonObject {
  const isBlank = (settings: ValueTemplate): boolean =>
    isAllBlank(settings, scope) || (settings.kind === "text" && !settings.template.bind(scope));
  const declared = [...extensions].filter(([, settings]) => !settings || !isBlank(settings));
  return Object.fromEntries(declared.map(([name, settings]) => [name, filledMap(settings, scope, name)]));
}

export type Program = Pick<ServerSettings, "command" | "args" | "env" | "cwd" | "stopTimeoutMs">;

/** What it takes to start and stop a server or a service. */
export function fillProgram(plan: ServerPlan | ServicePlan, scope: Scope): Program {
  return {
    command: plan.command?.render(scope),
    args: filledWords(plan.args, scope),
    env: filledTexts(plan.env, scope),
    cwd: plan.cwd?.render(scope),
    stopTimeoutMs: plan.stop_timeout?.resolve(scope),
  };
}

export function fillServer(server: ServerPlan, context: CredentialContext): ServerSettings {
  const { scope } = context;
  const headers = filledTexts(server.headers, scope);
  const auth = server.url && server.auth && fillAuth(server.auth, context);
  const [own] = Object.entries(headers).find(([name, value]) => isAuthorization(name) && value.trim() !== "") ?? [];
  if (auth && own) throw new ProblemError({ message: TWO_TOKENS, place: server.headers.get(own)?.place });
  return {
    ...fillProgram(server, scope),
    url: server.url?.render(scope),
    headers,
    auth,
    tls: server.url && server.tls && fillTls(server.tls, context),
    transport: server.transport?.resolve(scope) ?? "http",
    protocol: server.protocol?.resolve(scope) ?? "auto",
    roots: server.roots?.flatMap(({ uri, name }) =>
      filledWords([uri], scope).map((text) => rootOf(text, name?.render(scope), uri)),
    ),
    logLevel: server.log_level?.resolve(scope),
    extensions: server.extensions && filledExtensions(server.extensions, scope),
  };
}

/** Has the credentials in the settings of a server or a service masked from now on. */
export function learnCredentials(settings: Program & Partial<ServerSettings>, secrets: Secrets): void {
  const { headers = {}, env, url = "", command = "", args, auth } = settings;
  for (const [name, value] of Object.entries(headers)) secrets.addHeader(name, value);
  for (const [name, value] of Object.entries(env)) secrets.addVariable(name, value);
  // A message may show the URL as it was written, or as it is sent.
  for (const text of [url, URL.parse(url)?.href ?? ""]) secrets.addFromText(text);
  secrets.addCommand([command, ...args]);
  if (auth && "command" in auth) secrets.addCommand(auth.command);
}
