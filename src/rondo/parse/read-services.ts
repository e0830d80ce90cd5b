import { ProblemError } from "../../model/problem.ts";
import { quoteValue } from "../../model/quote.ts";
import { compiledAt } from "../../query/error.ts";
import { compilePattern } from "../../query/pattern.ts";
import { type Entry, type MapNode, mistake, placeOf } from "../../yaml/node.ts";
import { described, mapOf, mapped, type Reader, record } from "../../yaml/readers.ts";
import { setting } from "../../yaml/template-readers.ts";
import type { ServicePlan } from "../plan.ts";
import { PROGRAM_FIELDS } from "./read-server.ts";

const HIGHEST_PORT = 65_535;

function asPort(text: string): number {
  const port = /^\s*\d+\s*$/.test(text) ? Number(text) : 0;
  if (port >= 1 && port <= HIGHEST_PORT) return port;
  const hint = "<<services.NAME.port>> gives a free one";
  throw new ProblemError({ message: `port must be a number up to ${HIGHEST_PORT}, not ${quoteValue(text)}`, hint });
}

function asHttpUrl(text: string): string {
  if (/^https?:$/.test(URL.parse(text)?.protocol ?? "")) return text;
  throw new ProblemError({ message: `url must start with http:// or https://, not ${quoteValue(text)}` });
}

function asLogTest(text: string): (log: string) => boolean {
  if (text.trim() === "") throw new ProblemError({ message: "log is empty" });
  if (!/^\/.+\/$/s.test(text)) return (log) => log.includes(text);
  const pattern = compiledAt(undefined, compilePattern, `(?m)${text.slice(1, -1)}`);
  return (log) => pattern.test(log);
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

export const services: Reader<Map<string, ServicePlan>> = mapped(mapOf(service), (all, node) => {
  const odd = [...all.keys()].find((name) => !/^[\p{L}\p{N}_-]+$/u.test(name));
  if (odd === undefined) return all;
  const { key } = (node as MapNode).entries.get(odd) as Entry;
  throw mistake(key, "a service's name may hold only letters, digits, - and _", "it is part of <<services.NAME.port>>");
});
