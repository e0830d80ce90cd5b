import { badInput } from "../../base/fatal.ts";
import { type JsonObject, type JsonPath, sortedJson, textOf, textsIn, typeOf } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import type { Row } from "../../base/row.ts";
import { suggest } from "../../base/words.ts";
import { leavesOf } from "../../language/schema/generate/paths.ts";
import { SchemaNode } from "../../language/schema/schema-node.ts";
import type { Tool } from "../../mcp/session.ts";
import { type Rondo, resetsFiles } from "../../rondo/rondo.ts";
import type { FuzzOptions } from "./options.ts";
import type { PlayedCall, Survey } from "./survey.ts";
import { type Link, linksIn } from "./values.ts";

const MOST_STARTS = 3;
export const UNMARKED = "it is not marked read-only";

/** A call that made something which a tool's starts need, with the values of its output that later calls send. */
export interface EarlierCall extends Pick<PlayedCall, "tool" | "args" | "meta" | "routes" | "keys" | "outputs"> {
  readonly links: readonly Link[];
}

/** One tool of one server. */
export interface Target {
  /** Counts from 1. The skipped ones come last. */
  readonly number: number;
  /** The tool's, behind its server's unless that is the default. */
  readonly name: string;
  readonly server: string;
  readonly tool: Tool;
  /** Why it is not fuzzed. */
  readonly skipped?: string;
  readonly kept: readonly JsonPath[];
}

/** What the rondo gives a tool to start from. */
export interface Scene {
  /** Decides the environment. */
  readonly row: Row | undefined;
  readonly starts: readonly PlayedCall[];
  /** In their order. A server that has not had them gets them first. */
  readonly earlier: readonly EarlierCall[];
}

function hasArgument({ inputSchema }: Tool, path: readonly string[]): boolean {
  let node = SchemaNode.of(inputSchema);
  for (const key of path) {
    if (!node.fields.includes(key) && !node.required.includes(key)) return false;
    node = node.child(key);
  }
  return true;
}

/** A name with dots in it may be an argument's own, or lead into one. */
function pathsOf(name: string, tool: Tool): JsonPath[] {
  return [[name], name.split(".")].filter((path) => hasArgument(tool, path)).slice(0, 1);
}

type Listed = Pick<Target, "name" | "server" | "tool">;

const isNamed = ({ name, tool }: Listed, given: string): boolean => given === name || given === tool.name;

/** A misspelled name would fuzz the very thing that it was to spare. */
function unknownNames({ plan: { fuzz } }: Rondo, all: readonly Listed[], { tools }: FuzzOptions): Problem[] {
  const names = all.map(({ name }) => name);
  const fields = [...new Set(all.flatMap(({ tool }) => SchemaNode.of(tool.inputSchema).fields))];
  return [
    ...[...tools.map((tool) => ({ tool, place: undefined })), ...(fuzz?.skip ?? [])]
      .filter(({ tool }) => !all.some((each) => isNamed(each, tool)))
      .map(({ tool, place }) => ({
        message: `the server lists no tool named "${tool}"`,
        place,
        hint: suggest(tool, names, "tools"),
      })),
    ...(fuzz?.keep ?? [])
      .filter(({ name }) => all.every(({ tool }) => pathsOf(name, tool).length === 0))
      .map(({ name, place }) => ({
        message: `no tool has an argument named "${name}"`,
        place,
        hint: suggest(name, fields, "arguments"),
      })),
  ];
}

/** The tools that the run reports on. Read-only ones go first, so that they meet the data as the rondo left it. */
export function targetsOf(rondo: Rondo, survey: Survey, options: FuzzOptions): Target[] {
  const all = [...survey.tools].flatMap(([server, tools]) =>
    [...tools.values()].map((tool) => ({
      server,
      tool,
      name: server === rondo.defaultServer ? tool.name : `${server}/${tool.name}`,
    })),
  );
  const problems = unknownNames(rondo, all, options);
  if (problems.length > 0) throw badInput(...problems);
  const { skip = [], keep = [] } = rondo.plan.fuzz ?? {};
  const isPicked = options.tools.length > 0;
  const rank = ({ skipped, tool }: Omit<Target, "number">): number => (skipped ? 2 : Number(!tool.readOnly));
  return all
    .filter((each) => !isPicked || options.tools.some((given) => isNamed(each, given)))
    .map((each) => ({
      ...each,
      kept: keep.flatMap(({ name }) => pathsOf(name, each.tool)),
      skipped:
        skip.find(({ tool }) => isNamed(each, tool))?.reason ??
        (each.tool.readOnly || isPicked || options.allTools ? undefined : UNMARKED),
    }))
    .sort((a, b) => rank(a) - rank(b))
    .map((each, index) => ({ ...each, number: index + 1 }));
}

function shapeOf(args: JsonObject): string {
  return [
    ...new Set(
      leavesOf(args).map(([path, leaf]) => `${path.filter((key) => typeof key === "string")} ${typeOf(leaf)}`),
    ),
  ].join();
}

/** Calls with different arguments go before those that only have different values. */
function varied(calls: readonly PlayedCall[]): PlayedCall[] {
  const firstOfEach = (keyOf: (args: JsonObject) => string): PlayedCall[] =>
    [...Map.groupBy(calls, ({ args }) => keyOf(args)).values()].flatMap((group) => group.slice(0, 1));
  const chosen = [...new Set([...firstOfEach(shapeOf), ...firstOfEach(sortedJson)])].slice(0, MOST_STARTS);
  return calls.filter((call) => chosen.includes(call));
}

const spelled = ({ args }: PlayedCall): string => [...textsIn(args), textOf(args)].join("\n");

export function sceneOf({ server, tool }: Target, rondo: Rondo, survey: Survey): Scene {
  const ofServer = survey.calls.filter((call) => call.server === server);
  const first = ofServer.find((call) => call.tool === tool.name);
  const row = first ? first.row : survey.firstRow;
  const isApart = rondo.isolated || resetsFiles(rondo);
  const calls = isApart ? ofServer.filter((call) => call.row?.number === row?.number) : ofServer;
  const starts = varied(calls.filter((call) => call.tool === tool.name));
  const last = starts.at(-1);
  const earlier: EarlierCall[] = [];
  let later = last ? spelled(last) : "";
  for (const call of calls.slice(0, last && calls.indexOf(last)).reverse()) {
    const own = spelled(call);
    const links = linksIn(call.output, (value) => later.includes(value) && !own.includes(value));
    const isNeeded = links.length > 0 || !survey.tools.get(server)?.get(call.tool)?.readOnly;
    if (isNeeded) earlier.unshift({ ...call, links });
    if (isNeeded || starts.includes(call)) later += own;
  }
  return { row, starts, earlier };
}
