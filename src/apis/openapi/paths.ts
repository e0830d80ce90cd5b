// The addresses at which an operation is served, as patterns for a request's path.

import { type JsonObject, listOrEmpty, member, textOf } from "../../base/json.ts";
import { segmentsOf } from "../../steps/checks/api-request.ts";
import type { Operation } from "./operation.ts";

const VARIABLE = /\{([^{}]+)\}/;
const MOST_ADDRESSES = 256;

export interface ServedPath {
  readonly operation: Operation;
  /** Empty for a relative address. */
  readonly host: string;
  readonly base: string;
  /** Sorts a literal segment before a templated one, and that before one that takes several. */
  readonly rank: string;
  /** The values of the path's parameters, as they stand in a `comparablePath`. Undefined for another path. */
  match(path: string): Map<string, string> | undefined;
  isMultiSegment(name: string): boolean;
}

/** Decoded, but for what would change its segments or be decoded twice. */
export function comparablePath(path: string): string {
  return segmentsOf(path)
    .map((segment) => segment.replace(/[%/]/g, encodeURIComponent))
    .join("/");
}

/** A variable takes each value of its `enum`. One that has none takes its default, or stays open. */
function urlsOf({ url, variables }: JsonObject): string[] {
  return textOf(url ?? "/")
    .split(VARIABLE)
    .reduce(
      (starts, piece, index) => {
        const [listed, usual] = ["enum", "default"].map((key) => member(member(variables, piece), key));
        const values = index % 2 === 0 ? [piece] : [usual ?? [], listed ? listOrEmpty(listed) : `{${piece}}`].flat();
        return [...new Set(starts.flatMap((start) => values.map((value) => start + textOf(value))))].slice(
          0,
          MOST_ADDRESSES,
        );
      },
      [""],
    );
}

/** `{+name}`, `{name+}` and `{name*}` are other ways to say that a parameter takes several segments. */
const bareName = (variable: string): string => variable.replace(/^\+|[+*]$/, "");

function addressAt(url: string, operation: Operation): ServedPath {
  const [, host = "", rest = ""] = /^(?:[^/]*\/\/([^/]*)|\{[^}]*\})?(.*)$/s.exec(url) ?? [];
  const base = `/${rest}`.replace(/\/\.?(?=\/|$)/g, "");
  // Some descriptions tell the operations of one path apart by a query or a fragment.
  const own = operation.path.replace(/[?#].*/s, "");
  // The variables of the base are no parameters.
  const template = base.replace(/\{[^}]*\}/g, "{ }") + (own === "/" && base ? "" : own);
  const pieces = template.split(VARIABLE);
  const variables = pieces.filter((_, index) => index % 2 === 1);
  const several = new Set(
    variables.filter((each) => each !== bareName(each) || operation.isMultiSegment(each)).map(bareName),
  );
  const source = pieces.map((piece, index) =>
    index % 2 === 0 ? RegExp.escape(comparablePath(piece)) : several.has(bareName(piece)) ? "(.*)" : "([^/]+)",
  );
  const pattern = new RegExp(`^${source.join("")}${own === "/" ? "/?" : ""}$`, "s");
  const rankOf = (segment: string): number => {
    const [whole, variable] = VARIABLE.exec(segment) ?? [];
    if (variable === undefined) return 0;
    return whole !== segment ? 1 : several.has(bareName(variable)) ? 3 : 2;
  };
  return {
    operation,
    host: host.toLowerCase().replace(/:(?:80|443)$/, ""),
    base,
    // Of two that begin alike, the longer says more.
    rank: `${template.split("/").map(rankOf).join("")}9`,
    match(path) {
      const found = pattern.exec(path);
      return found ? new Map(variables.map((each, index) => [bareName(each), found[index + 1] ?? ""])) : undefined;
    },
    isMultiSegment: (name) => several.has(name),
  };
}

export function addressesOf(operation: Operation): ServedPath[] {
  return operation.servers.flatMap(urlsOf).map((url) => addressAt(url, operation));
}
