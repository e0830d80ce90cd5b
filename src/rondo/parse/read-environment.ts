import { ProblemError } from "../../base/problem.ts";
import { quoteValue } from "../../base/quote.ts";
import { textOrPattern } from "../../language/query/pattern.ts";
import { type Entry, type MapNode, mistake, placeOf } from "../../language/yaml/node.ts";
import { described, listOf, mapOf, mapped, type Reader, record } from "../../language/yaml/readers.ts";
import { commandWords, setting, template, templateOrNothing } from "../../language/yaml/template-readers.ts";
import { asHttpUrl } from "../../mcp/http/network.ts";
import type { CommandPlan, ServicePlan, WorkspacePlan } from "../plan.ts";
import { PROGRAM_FIELDS } from "./read-server.ts";

const HIGHEST_PORT = 65_535;

function asPort(text: string): number {
  const port = /^\s*\d+\s*$/.test(text) ? Number(text) : 0;
  if (port >= 1 && port <= HIGHEST_PORT) return port;
  const hint = "<<services.NAME.port>> gives a free one";
  throw new ProblemError({ message: `port must be a number up to ${HIGHEST_PORT}, not ${quoteValue(text)}`, hint });
}

function asLogTest(text: string): (log: string) => boolean {
  if (text.trim() === "") throw new ProblemError({ message: "log is empty" });
  return textOrPattern(text);
}

const ready: Reader<ServicePlan["ready"]> = mapped(
  record("ready", {
    port: described("This port of this machine takes connections.", setting(asPort)),
    url: described("This URL answers with a status below 500.", setting(asHttpUrl)),
    log: described("Its output holds this text, or matches this /pattern/.", setting(asLogTest)),
  }),
  ({ values, node }) => {
    if (node.entries.size === 0) throw mistake(node, "ready needs a port, a url or a log");
    return values;
  },
);

const service: Reader<ServicePlan> = mapped(
  record("a service", { ...PROGRAM_FIELDS, ready: described("How to tell that it has started.", ready) }),
  ({ values: { command, args = [], env = new Map(), ready = {}, ...rest }, node }) => {
    if (!command) throw mistake(node, "a service needs a command");
    return { command, args, env, ready, ...rest, place: placeOf(node) };
  },
);

/** A map whose names become part of a built-in key. */
export function keyedByName<T>(item: Reader<T>, what: string, builtin: string): Reader<Map<string, T>> {
  return mapped(mapOf(item), (all, node) => {
    const odd = [...all.keys()].find((name) => !/^[\p{L}\p{N}_-]+$/u.test(name));
    if (odd === undefined) return all;
    const { key } = (node as MapNode).entries.get(odd) as Entry;
    throw mistake(key, `${what}'s name may hold only letters, digits, - and _`, `it is part of ${builtin}`);
  });
}

export const services: Reader<Map<string, ServicePlan>> = keyedByName(service, "a service", "<<services.NAME.port>>");

const files: Reader<WorkspacePlan["files"]> = mapped(mapOf(templateOrNothing), (contents, node) =>
  [...contents].map(([name, content]) => {
    const { key } = (node as MapNode).entries.get(name) as Entry;
    return { path: template.read(key, "a file's path"), content };
  }),
);

function commands(what: string): Reader<CommandPlan[]> {
  return listOf(mapped(commandWords(what), (command, node) => ({ command, place: placeOf(node) })));
}

export const workspace: Reader<WorkspacePlan> = mapped(
  record("workspace", {
    copy: described("A folder whose content is copied in first.", template),
    files: described("Files to write, by their paths inside the workspace.", files),
    setup: described("Commands to run last, inside the workspace. No shell runs.", commands("a setup command")),
    teardown: described("Commands that always run inside it, before it is removed.", commands("a teardown command")),
  }),
  ({ values: { copy, files = [], setup = [], teardown = [] } }) => ({ copy, files, setup, teardown }),
);
