import { readFileSync } from "node:fs";
import type { MaskedOutput } from "../masking/masked-output.ts";
import type { Tool } from "../mcp/session.ts";
import { badInput } from "../model/fatal.ts";
import { isObject, type Json, type JsonObject, mapStrings, member, parseJson, reviewableJson } from "../model/json.ts";
import { messageOf } from "../model/problem.ts";
import type { Secrets } from "../model/secrets.ts";
import { errorCode, reasonOf } from "../system/errno.ts";
import type { Catalog } from "./catalog.ts";

/** Each tool's locked fields, by server and tool. */
export type Lock = ReadonlyMap<string, ReadonlyMap<string, JsonObject>>;

function mapValues<A, B>(map: Iterable<readonly [string, A]>, change: (value: A, key: string) => B): Map<string, B> {
  return new Map(Array.from(map, ([key, value]) => [key, change(value, key)]));
}

/**
 * Masked as a lock file is, so that the two compare. All four fields are always there, since a lock with only the
 * first two is compared on those alone.
 */
export function lockOf(catalog: Catalog, secrets: Secrets): Lock {
  const locked = ({
    definition: { description = "", inputSchema = null, outputSchema = null, annotations = null },
  }: Tool): JsonObject =>
    mapStrings({ description, inputSchema, outputSchema, annotations }, (text) => secrets.mask(text));
  return mapValues(catalog, (tools) => mapValues(tools, locked));
}

export function catalogOf(lock: Lock): Catalog {
  const tool = (definition: JsonObject, name: string): Tool => ({
    name,
    definition,
    inputSchema: definition.inputSchema ?? undefined,
    outputSchema: definition.outputSchema ?? undefined,
    readOnly: member(definition.annotations, "readOnlyHint") === true,
  });
  return mapValues(lock, (tools) => mapValues(tools, tool));
}

export function writeLock(file: string, lock: Lock, output: MaskedOutput): void {
  const servers = Object.fromEntries(mapValues(lock, (tools) => Object.fromEntries(tools)));
  output.writeFile(file, { servers }, (masked) => `${reviewableJson(masked)}\n`);
}

function entries(value: Json | undefined, what: string): [string, Json][] {
  if (isObject(value)) return Object.entries(value);
  throw new Error(`${what} is not an object`);
}

/** `command` is what writes the file. */
export function readLock(file: string, command: string): Lock {
  try {
    const servers = member(parseJson(new TextDecoder().decode(readFileSync(file))), "servers");
    return mapValues(entries(servers, '"servers"'), (tools, server) =>
      mapValues(entries(tools, `the server "${server}"`), (fields, tool) =>
        Object.fromEntries(entries(fields, `the tool "${tool}"`)),
      ),
    );
  } catch (error) {
    const message = errorCode(error)
      ? `cannot read ${file}: ${reasonOf(error)}`
      : `${file} is damaged: ${messageOf(error)}`;
    throw badInput({ message, hint: `write it with: ${command}` });
  }
}
