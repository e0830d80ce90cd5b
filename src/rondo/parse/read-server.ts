import { asDuration } from "../../base/duration.ts";
import type { JsonObject } from "../../base/json.ts";
import { ProblemError } from "../../base/problem.ts";
import type { Setting } from "../../language/template/setting.ts";
import { mistake, placeOf } from "../../language/yaml/node.ts";
import {
  choiceOf,
  described,
  either,
  filledText,
  listOf,
  mapOf,
  mapped,
  oneOrMany,
  type Reader,
  record,
} from "../../language/yaml/readers.ts";
import { setting, template, templateOrNothing } from "../../language/yaml/template-readers.ts";
import { ALGORITHMS, isAuthorization, SECRET_METHODS, TWO_TOKENS } from "../../mcp/credentials.ts";
import { isExtensionName, LOG_LEVELS, PROTOCOLS } from "../../mcp/protocol.ts";
import { valueMap } from "../../steps/actions/args.ts";
import type { AuthPlan, ServerEntry, ServerPlan, TlsPlan } from "../plan.ts";

function asIssuer(text: string): string {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && !(url.search || url.hash || url.username)) return text.trim();
  throw new ProblemError({ message: `issuer must be an http or https URL with no user or query, not "${text}"` });
}

function asResource(text: string): string | false | undefined {
  const word = text.trim();
  if (/^true$/i.test(word))
    throw new ProblemError({
      message: "resource must be a name or false",
      hint: "leave it out to send the server's own",
    });
  return /^false$/i.test(word) ? false : word || undefined;
}

function choiceOrBlank<T extends string>(key: string, choices: readonly T[]): Reader<Setting<T | undefined>> {
  return setting((word) => (word.trim() === "" ? undefined : choiceOf(key, choices, word.trim())));
}

const authFields = {
  issuer: described("The URL of the OAuth issuer. No other gets the credentials.", setting(asIssuer)),
  client_id: described("The client to log in as. A row in which it is blank sends no token.", template),
  client_secret: described("The client's secret.", template),
  method: described("How the secret is sent: basic or post.", choiceOrBlank("method", SECRET_METHODS)),
  private_key: described("A PEM file with the key that signs the client's assertion.", template),
  algorithm: described(`How private_key signs: ${ALGORITHMS.join(", ")}.`, choiceOrBlank("algorithm", ALGORITHMS)),
  key_id: described("The kid under which the issuer knows private_key.", template),
  certificate: described("A PEM file with the certificate of private_key, whose thumbprint names it.", template),
  assertion_audience: described("The aud of the assertion, if that is not the issuer.", template),
  refresh_token: described("Gets tokens for the user who once logged in.", template),
  scope: described("The scopes to ask for, with spaces between them. Without it, the server's.", template),
  resource: described("The resource to ask for in place of the server's own, or false for none.", setting(asResource)),
  audience: described("The audience to ask for, where the issuer takes one.", template),
  command: described("A program and its arguments. Its output is the token.", listOf(template)),
};

/** The keys that have no effect without another. */
const AUTH_NEEDS = [
  ["method", "client_secret"],
  ["algorithm", "private_key"],
  ["key_id", "private_key"],
  ["certificate", "private_key"],
  ["assertion_audience", "private_key"],
] as const;

export const auth: Reader<AuthPlan> = mapped(record("auth", authFields), ({ values, node, blame }) => {
  const { command, issuer, client_id, ...others } = values;
  if (command) {
    const [other] = Object.keys(values).filter((key) => key !== "command");
    if (other) throw blame(other, `${other} has no effect beside command, which gives the token itself`);
    if (command.length === 0) throw blame("command", "command is empty");
    return { command };
  }
  if (!issuer) {
    const hint = "name the issuer, so that the server cannot choose who gets the credentials";
    throw mistake(node, "auth needs an issuer or a command", hint);
  }
  if (!client_id) throw mistake(node, "auth needs a client_id");
  const { client_secret, private_key, refresh_token } = others;
  if (!client_secret && !private_key && !refresh_token)
    throw mistake(node, "auth needs a client_secret, a private_key or a refresh_token");
  if (client_secret?.isLiteral && private_key?.isLiteral)
    throw blame("private_key", "a client has a client_secret or a private_key, and not both");
  for (const [key, needed] of AUTH_NEEDS)
    if (others[key] && !others[needed]) throw blame(key, `${key} has no effect without a ${needed}`);
  return { issuer, client_id, ...others };
});

const tlsFields = {
  ca: described("A PEM file of further authorities to trust.", template),
  cert: described("A PEM file with the client's certificate, for mutual TLS.", template),
  key: described("A PEM file with that certificate's private key.", template),
};

export const tls: Reader<TlsPlan> = mapped(record("tls", tlsFields), ({ values, node, blame }) => {
  if (node.entries.size === 0) throw mistake(node, "tls needs a ca, or a cert and its key");
  if (values.cert && !values.key) throw blame("cert", "cert needs its key");
  if (values.key && !values.cert) throw blame("key", "key needs its cert");
  return values;
});

function templatedChoice<T extends string>(key: string, choices: readonly T[]): Reader<Setting<T>> {
  const schema: JsonObject = { anyOf: [{ enum: choices }, { type: "string", pattern: "<<|\\{\\{" }] };
  return { ...setting((word) => choiceOf(key, choices, word.trim())), schema };
}

const root: Reader<NonNullable<ServerPlan["roots"]>[number]> = either(
  "map",
  mapped(record("a root", { uri: template, name: template }), ({ values: { uri, name }, node }) => {
    if (!uri) throw mistake(node, "a root needs a uri");
    return { uri, name };
  }),
  mapped(template, (uri) => ({ uri })),
);

const extensions: Reader<NonNullable<ServerPlan["extensions"]>> = mapped(mapOf(valueMap("settings")), (map, node) => {
  const misnamed = map.keys().find((name) => !isExtensionName(name));
  if (misnamed === undefined) return map;
  const hint = "give its whole name, such as io.modelcontextprotocol/ui for MCP Apps";
  throw mistake(node, `"${misnamed}" is not the name of an extension`, hint);
});

const errorCode: Reader<number> = {
  schema: { type: "integer" },
  read(node, key) {
    if (node.kind === "scalar" && /^-?\d{1,15}$/.test(node.text)) return Number(node.text);
    throw mistake(node, `${key} takes whole numbers, such as -32603`);
  },
};

/** Of servers and services alike. */
export const PROGRAM_FIELDS = {
  command: described("The program to start.", template),
  args: described("Its arguments.", listOf(template)),
  env: described("Variables to add to its environment.", mapOf(templateOrNothing)),
  cwd: described("The folder to start it in; the current one unless given.", template),
  stop_timeout: described(
    "How long it gets to exit once it is asked to; 2s unless given.",
    setting((text) => (text.trim() === "" ? undefined : asDuration(text))),
  ),
};

const fields = {
  ...PROGRAM_FIELDS,
  url: described("Where it listens. With a command, Refrain starts that and waits for this URL.", template),
  headers: described("Sent with every request.", mapOf(template)),
  auth: described("How to get a token for it.", auth),
  tls: described("Files for TLS, relative to the rondo.", tls),
  transport: described("sse for the older HTTP transport.", templatedChoice("transport", ["http", "sse"])),
  protocol: described(
    "A revision. auto tries initialize, and then 2026-07-28.",
    templatedChoice("protocol", PROTOCOLS),
  ),
  roots: described("The folders or file: URLs to offer it.", listOf(root)),
  log_level: described("Asks for its logs, from this level up.", templatedChoice("log_level", LOG_LEVELS)),
  extensions: described("The extensions to declare to it, each with its settings.", extensions),
  ignore_hosts: described(
    "Hosts that it may try to reach beside an API's origin. They get a 403.",
    oneOrMany(template),
  ),
  refusals: described("The JSON-RPC error codes by which it refuses bad input, such as -32603.", oneOrMany(errorCode)),
};

const NEEDS = {
  args: "command",
  env: "command",
  cwd: "command",
  stop_timeout: "command",
  ignore_hosts: "command",
  headers: "url",
  auth: "url",
  tls: "url",
  transport: "url",
} as const;

/** A server with neither a command nor a URL gets one from `--server`, so any of its keys may come to matter. */
const writtenOut: Reader<ServerPlan> = mapped(record("a server", fields), ({ values, node, blame }) => {
  if (node.entries.size === 0) throw mistake(node, "a server needs a command or a url");
  for (const [key, needed] of Object.entries(NEEDS)) {
    if (key in values && !values[needed] && (values.command || values.url)) {
      throw blame(key, `${key} has no effect on a server without a ${needed}`);
    }
  }
  const [, own] = [...(values.headers ?? [])].find(([name]) => isAuthorization(name)) ?? [];
  if (values.auth && own?.isLiteral) throw blame("auth", TWO_TOKENS);
  return { ...values, args: values.args ?? [], env: values.env ?? new Map(), headers: values.headers ?? new Map() };
});

export const server: Reader<ServerEntry> = either(
  "scalar",
  mapped(described("A name in .mcp.json.", filledText), (configured, node) => ({ configured, place: placeOf(node) })),
  writtenOut,
);
