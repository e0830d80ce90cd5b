import { resolve } from "node:path";
import { textOf } from "../../model/json.ts";
import { ProblemError } from "../../model/problem.ts";
import { sortedByKey } from "../../model/words.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { scopeOf } from "../../rondo/rondo.ts";
import { templatesIn } from "../../template/references.ts";
import type { Scope } from "../../template/scope.ts";
import { Template } from "../../template/template.ts";
import { settingsShareStack } from "./stack-set.ts";

/** The templates whose text is a path from the folder of the file that wrote them. */
function pathsIn({ plan, servers }: Rondo): Set<Template> {
  const ofServers = [...servers.values()].map(({ roots, tls, auth }) => [
    roots?.map(({ uri }) => uri),
    tls,
    auth && "issuer" in auth && auth.private_key,
  ]);
  return new Set(templatesIn([plan.workspace?.copy, ofServers]));
}

/** A template that reads a row stays as it is written, since a set tells its rows' settings apart itself. */
function filled(template: Template, scope: Scope, isPath: boolean): unknown {
  const located = (text: string): string => (isPath ? resolve(template.pathTo(text)) : text);
  try {
    const binding = template.bind(scope);
    if (!binding) return null;
    const text = textOf(binding.value);
    if (!binding.pending) return located(text);
    // No filter has been applied to a pending value yet.
    const filters = template.placeholders.flatMap((placeholder) => placeholder.filters);
    return { pending: text.startsWith("<<workspace>>") ? text : located(text), source: filters[0] && template.source };
  } catch (error) {
    if (error instanceof ProblemError) return { source: located(template.source) };
    throw error;
  }
}

/** A piece of a rondo with its templates filled, as text that does not depend on where or how it was written. */
function describe(piece: unknown, rondo: Rondo): string {
  const [scope, paths] = [scopeOf(rondo), pathsIn(rondo)];
  return JSON.stringify(piece, (key, value) => {
    if (key === "place") return undefined;
    if (value instanceof Template) return filled(value, scope, paths.has(value));
    if (value instanceof Map) return sortedByKey(value);
    const isRecord = typeof value === "object" && value !== null && !Array.isArray(value);
    return isRecord ? Object.fromEntries(sortedByKey(Object.entries(value))) : value;
  });
}

/** The same for rondos that start the same programs, wherever those then work. */
export function serversKeyOf(rondo: Rondo): string {
  return describe([...rondo.servers.values(), rondo.copy], rondo);
}

/** The same for rondos that can play on each other's stacks. */
export function stackKeyOf(rondo: Rondo): string {
  const { servers, plan, usage, uses } = rondo;
  const fromRows = [[...usage.serversUsingRows], usage.servicesUseRows, settingsShareStack(rondo)];
  // What a client declares in its handshake may change what a server offers.
  return describe([[...servers], [...plan.services], plan.workspace, fromRows, uses, rondo.copy], rondo);
}
