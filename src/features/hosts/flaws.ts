// The ways in which a rule looks through a server's tools.

import { isObject, type Json, type JsonObject, type JsonPath } from "../../base/json.ts";
import { counted, grouped } from "../../base/words.ts";
import { formatPath } from "../../language/query/json-path.ts";
import { subschemasOf } from "../../language/schema/keywords.ts";
import type { ServerInfo } from "../../mcp/session.ts";

export type ToolDefinition = JsonObject & { readonly name: string };

/** What a host learns as it connects. */
export interface Introduction {
  readonly info: ServerInfo;
  readonly tools: readonly ToolDefinition[];
}

/** One place that breaks a rule. */
export interface HostFlaw {
  /** Absent where it is about the server as a whole. */
  readonly tool?: string;
  /** Starts with the path of the field. */
  readonly text: string;
}

export type FindFlaws = (server: Introduction) => HostFlaw[];

/** What a test finds wrong, if anything. */
type Complaint = string | false | undefined;

export function inTools(test: (tool: ToolDefinition, server: Introduction) => Complaint | Complaint[]): FindFlaws {
  return (server) =>
    server.tools.flatMap((tool) =>
      [test(tool, server)].flat().flatMap((text) => (text ? { tool: tool.name, text } : [])),
    );
}

/** A tool's `inputSchema`, or a schema inside it. */
export interface SchemaPart {
  readonly schema: JsonObject;
  readonly path: JsonPath;
  /** The keyword under which it stands. Absent at the root. */
  readonly under?: string | number;
  /** How many objects hold it. */
  readonly depth: number;
}

function partsFrom(schema: Json | undefined, place: Omit<SchemaPart, "schema">): SchemaPart[] {
  if (!isObject(schema)) return [];
  const inner = subschemasOf(schema).flatMap(([steps, each]) => {
    const [under] = steps;
    return partsFrom(each, {
      path: [...place.path, ...steps],
      under,
      depth: place.depth + Number(under === "properties"),
    });
  });
  return [{ schema, ...place }, ...inner];
}

/** References are not followed, since what they lead to is a part too. */
export function partsOf({ inputSchema }: ToolDefinition): SchemaPart[] {
  return partsFrom(inputSchema, { path: ["inputSchema"], depth: 0 });
}

export function inSchemas(test: (part: SchemaPart, tool: ToolDefinition) => Complaint): FindFlaws {
  return inTools((tool) =>
    partsOf(tool).map((part) => {
      const text = test(part, tool);
      return text && `${formatPath(part.path)} ${text}`;
    }),
  );
}

export function hasType({ type }: JsonObject, name: string): boolean {
  return [type].flat().includes(name);
}

export function tooMany(what: string, count: number, most: number, unit: string): Complaint {
  return count > most && `${what} has ${counted(count, unit)}, more than ${grouped(most)}`;
}

export function tooLong(what: string, text: Json | undefined, most: number): Complaint {
  return typeof text === "string" && tooMany(what, text.length, most, "character");
}

export function ofServer(text: Complaint): HostFlaw[] {
  return text ? [{ text }] : [];
}

export function mostTools(most: number): FindFlaws {
  return ({ tools }) => ofServer(tooMany("the list", tools.length, most, "tool"));
}

/** The tools whose names agree with an earlier one's, as far as a host keeps them. */
export function sameNames(kept?: number): FindFlaws {
  return ({ tools }) =>
    [...Map.groupBy(tools, ({ name }) => name.slice(0, kept)).values()].flatMap(([first, ...others]) =>
      others.map(({ name }) => ({
        tool: name,
        text:
          name === first?.name
            ? "name is listed again"
            : `name starts with the same ${kept} characters as ${first?.name}`,
      })),
    );
}
