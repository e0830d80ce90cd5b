import { isAuthorization, TWO_TOKENS } from "../../mcp/credentials.ts";
import { LOG_LEVELS, PROTOCOLS } from "../../mcp/protocol.ts";
import { asDuration } from "../../model/duration.ts";
import type { JsonObject } from "../../model/json.ts";
import type { Setting } from "../../template/setting.ts";
import { mistake, placeOf } from "../../yaml/node.ts";
import {
  choiceOf,
  described,
  either,
  filledText,
  listOf,
  mapOf,
  mapped,
  type Reader,
  record,
} from "../../yaml/readers.ts";
import { setting, template, templateOrNothing } from "../../yaml/template-readers.ts";
import type { ServerEntry, ServerPlan } from "../plan.ts";
import { auth, tls } from "./read-credentials.ts";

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
};

const NEEDS = {
  args: "command",
  env: "command",
  cwd: "command",
  stop_timeout: "command",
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
