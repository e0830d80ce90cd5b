import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { badInput, type FatalError } from "../base/fatal.ts";
import {
  isList,
  isObject,
  type Json,
  type JsonObject,
  member,
  objectOrEmpty,
  textOf,
  tryParseJson,
} from "../base/json.ts";
import type { Place } from "../base/problem.ts";
import { errorCode, reasonOf } from "../base/system/errno.ts";
import { suggest } from "../base/words.ts";
import { whyNotJson } from "../language/query/json-in-text.ts";
import type { ServerSettings } from "./session.ts";

export const LOCAL_CONFIG = ".mcp.json";
const BLANK: ServerSettings = { args: [], env: {}, headers: {}, transport: "http", protocol: "auto" };
const VARIABLE = /\$\{(\w+)(?::-([^}]*))?\}/g;

function desktopFolder(): string {
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support");
  if (process.platform === "win32") return process.env.APPDATA ?? join(homedir(), "AppData", "Roaming");
  return process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
}

/** Nearest first. */
export function configFiles(): string[] {
  return [LOCAL_CONFIG, join(homedir(), ".mcp.json"), join(desktopFolder(), "Claude", "claude_desktop_config.json")];
}

function serversIn(file: string): JsonObject {
  const unreadable = (why: string): FatalError =>
    badInput({ message: `cannot read the servers in ${file}: ${why}`, place: { file } });
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return {};
    throw unreadable(reasonOf(error));
  }
  const config = tryParseJson(text);
  // The parser's own message would quote the file, which holds credentials.
  if (config === undefined) throw unreadable(`it is not valid JSON: ${whyNotJson(text)}`);
  return objectOrEmpty(member(config, "mcpServers"));
}

function settingsFrom(entry: Json, name: string, file: string): ServerSettings {
  const wrong = (what: string): FatalError => badInput({ message: `the server "${name}" ${what}`, place: { file } });
  const expand = (value: Json): string =>
    textOf(value).replace(VARIABLE, (_, variable: string, fallback?: string) => {
      const found = fallback === undefined ? process.env[variable] : process.env[variable] || fallback;
      if (found === undefined) throw wrong(`uses the environment variable ${variable}, which is not set`);
      return found;
    });
  const text = (key: string): string | undefined => {
    const value = member(entry, key) ?? undefined;
    if (value !== undefined && typeof value !== "string") throw wrong(`has a "${key}" that is not a string`);
    return value && expand(value);
  };
  const map = (key: string): Record<string, string> => {
    const value = member(entry, key) ?? {};
    if (!isObject(value)) throw wrong(`has "${key}" that is not an object`);
    return Object.fromEntries(Object.entries(value).map(([field, each]) => [field, expand(each)]));
  };
  const args = member(entry, "args") ?? [];
  if (!isList(args)) throw wrong('has "args" that is not a list');
  const [command, url] = [text("command") || undefined, text("url") || undefined];
  if (command === undefined && url === undefined) throw wrong('has neither a "command" nor a "url"');
  const transport = text("type") === "sse" ? "sse" : "http";
  return {
    ...BLANK,
    command,
    url,
    transport,
    args: args.map(expand),
    cwd: text("cwd"),
    env: map("env"),
    headers: map("headers"),
  };
}

function findServer(name: string): ServerSettings | undefined {
  for (const file of configFiles()) {
    const entry = member(serversIn(file), name);
    if (entry !== undefined) return settingsFrom(entry, name, file);
  }
  return undefined;
}

/** The server of that name in ./.mcp.json, ~/.mcp.json or Claude Desktop's configuration. */
export function namedServer(name: string, place?: Place): ServerSettings {
  const found = findServer(name);
  if (found) return found;
  const names = [...new Set(configFiles().flatMap((file) => Object.keys(serversIn(file))))];
  throw badInput({
    message: `no server named "${name}" in ./.mcp.json, ~/.mcp.json or Claude Desktop's configuration`,
    place,
    hint: names.length > 0 ? suggest(name, names, "servers") : 'add it to .mcp.json, or give its "command" or "url"',
  });
}

export function isLocalServer(name: string): boolean {
  return Object.hasOwn(serversIn(LOCAL_CONFIG), name);
}

/** The server in ./.mcp.json, if that has just one. */
export function onlyLocalServer(): ServerSettings | undefined {
  const [only, ...others] = Object.entries(serversIn(LOCAL_CONFIG));
  return only && others.length === 0 ? settingsFrom(only[1], only[0], LOCAL_CONFIG) : undefined;
}

/** A server as the command line gives it: a URL, a configured name, or a command with its arguments. */
export function serverFromWords(words: readonly string[]): ServerSettings {
  const [first, ...args] = words;
  if (!first) throw badInput({ message: "no server is given", hint: "give a command, a URL or a name from .mcp.json" });
  if (/^https?:\/\//i.test(first)) {
    if (args.length > 0) throw badInput({ message: `a server's URL takes no arguments, but "${args[0]}" follows it` });
    return { ...BLANK, url: first };
  }
  if (/^(?:localhost|[\d.]+):\d+/.test(first))
    throw badInput({ message: `${first} is no URL`, hint: `write http://${first}` });
  return (args.length === 0 ? findServer(first) : undefined) ?? { ...BLANK, command: first, args };
}

/** Whether the words stand for a server with a URL. Any mistake in them is left for `serverFromWords` to report. */
export function namesUrl(words: readonly string[]): boolean {
  try {
    return serverFromWords(words).url !== undefined;
  } catch {
    return false;
  }
}
