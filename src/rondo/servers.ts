import { ProblemError } from "../base/problem.ts";
import { splitCommand } from "../base/system/process/shell.ts";
import { Setting } from "../language/template/setting.ts";
import { Template } from "../language/template/template.ts";
import { type GivenHeaders, isAuthorization, withHeaders } from "../mcp/credentials.ts";
import { namedServer, onlyLocalServer, serverFromWords } from "../mcp/lookup.ts";
import type { ServerSettings } from "../mcp/session.ts";
import { allSteps } from "./analysis/walk.ts";
import type { ActionStep, ChosenServers, Plan, ServerEntry, ServerPlan, Step } from "./plan.ts";

function planOf(settings: ServerSettings, read: (text: string) => Template = Template.literal): ServerPlan {
  const optional = (text?: string): Template | undefined => (text === undefined ? undefined : read(text));
  const templates = (map: ServerSettings["env"]): Map<string, Template> =>
    new Map(Object.entries(map).map(([name, text]) => [name, Template.literal(text)]));
  return {
    command: optional(settings.command),
    args: settings.args.map((text) => read(text)),
    env: templates(settings.env),
    cwd: optional(settings.cwd),
    url: optional(settings.url),
    headers: templates(settings.headers),
    transport: settings.transport === "sse" ? new Setting(Template.literal("sse"), () => "sse") : undefined,
  };
}

function lookUp(entry: ServerEntry): ServerPlan {
  return "configured" in entry ? planOf(namedServer(entry.configured, entry.place)) : entry;
}

/** `--server` replaces the command or URL. The rondo's other settings stay. */
function replaced(entry: ServerEntry | undefined, line: string, flag: string): ServerPlan {
  const words = splitCommand(line);
  if (words.length === 0) throw new ProblemError({ message: `${flag} is empty` });
  const given = planOf(serverFromWords(words), (text) => Template.parse(text, () => ({ file: flag })));
  if (!entry || "configured" in entry) return given;
  const launched = given.command && entry.command ? entry.url : undefined;
  const url = given.url ?? launched;
  return {
    ...given,
    url,
    cwd: given.cwd ?? entry.cwd,
    env: new Map([...given.env, ...entry.env]),
    headers: new Map([...given.headers, ...entry.headers]),
    ...(url && { auth: entry.auth, tls: entry.tls }),
    transport: given.transport ?? entry.transport,
    protocol: entry.protocol,
    roots: entry.roots,
    log_level: entry.log_level,
    extensions: entry.extensions,
    stop_timeout: entry.stop_timeout,
    ignore_hosts: entry.ignore_hosts,
    refusals: entry.refusals,
  };
}

/** `--header` replaces the server's own headers of those names, and an Authorization header replaces its login too. */
function withGivenHeaders(server: ServerPlan, given: GivenHeaders | undefined): ServerPlan {
  if (!given?.size || !server.url) return server;
  const templates = new Map([...given].map(([name, value]) => [name, Template.literal(value)]));
  const auth = [...given.keys()].some(isAuthorization) ? undefined : server.auth;
  return { ...server, headers: withHeaders(server.headers, templates), auth };
}

/** The rondo's servers by name, with those from a host's configuration looked up. The first is the default. */
export function resolveServers(
  plan: Plan,
  override: string | undefined,
  headers?: GivenHeaders,
  flag = "--server",
): Map<string, ServerPlan> {
  const [[name, first] = ["default", undefined], ...others] = plan.servers;
  const local = first || override !== undefined ? undefined : onlyLocalServer();
  const chosen =
    override === undefined ? (first ? lookUp(first) : local && planOf(local)) : replaced(first, override, flag);
  const servers = [
    [name, chosen && withGivenHeaders(chosen, headers)] as const,
    ...others.map(([other, entry]) => [other, lookUp(entry)] as const),
  ];
  return new Map(
    servers.map(([key, server]) => {
      if (server?.command || server?.url) return [key, server];
      throw new ProblemError({
        message: server ? `the server "${key}" has neither a command nor a url` : "the rondo names no server",
        place: { file: plan.file },
        hint: "give server a command or a url, or pass --server 'COMMAND'",
      });
    }),
  );
}

/** The rondo's servers by name, with nothing looked up. */
export function unresolvedServers({ servers }: Plan): Map<string, ServerPlan> {
  const blank: ServerPlan = { args: [], env: new Map(), headers: new Map() };
  const entries = [...servers].map(([name, entry]) => [name, "configured" in entry ? blank : entry] as const);
  return new Map(entries.length > 0 ? entries : [["default", blank]]);
}

/** The servers that a `coverage` or `fuzz` block is about. */
export function serversChosenBy(
  block: { readonly servers?: ChosenServers } | undefined,
  servers: ReadonlyMap<string, ServerPlan>,
): Map<string, ServerPlan> {
  return new Map([...servers].filter(([own]) => block?.servers?.some(({ name }) => name === own) ?? true));
}

export function serverOf(step: ActionStep, { defaultServer }: { readonly defaultServer: string }): string {
  return step.server?.name ?? defaultServer;
}

interface Servers {
  readonly servers: ReadonlyMap<string, unknown>;
  readonly defaultServer: string;
}

/** The servers that an action needs. */
export function serversOf(step: ActionStep, rondo: Servers): string[] {
  const needs = step.action.kind === "call" ? "own" : step.action.servers;
  return needs === "all" ? [...rondo.servers.keys()] : needs ? [serverOf(step, rondo)] : [];
}

/** The servers whose stderr a step sees: its own, or else all. */
export function serversHeardBy(step: ActionStep, rondo: Servers): string[] {
  const own = serversOf(step, rondo);
  return own.length > 0 ? own : [...rondo.servers.keys()];
}

export function serversCalledBy(steps: readonly Step[], rondo: Servers): Set<string> {
  return new Set([...allSteps(steps)].flatMap((step) => (step.kind === "action" ? serversOf(step, rondo) : [])));
}
