import { isList, isObject, type Json, sortedJson, textOf, tryParseJson } from "../model/json.ts";
import type { Row } from "../model/row.ts";
import { MASK, type Secrets, spellings } from "../model/secrets.ts";
import { type Rondo, scopeOf } from "../rondo/prepare.ts";
import { knownIn, secretNamesOf, secretTextsOf } from "../rondo/secrets.ts";
import { leavesOf } from "../schema/generate/paths.ts";
import type { Scope } from "../template/scope.ts";
import { asData } from "./output.ts";

// Outputs are compared with a name in place of each secret, so that one secret cannot pass for another.

const PLACEHOLDER = /<<secret[^<>]*>>/g;
/** How much of the text in front of a placeholder finds its place in another output. */
const LEAD = 20;

/** It may stand inside a JSON string. */
export function placeholderOf(name: string | undefined): string {
  return name === undefined ? "<<secret>>" : `<<secret ${name.replace(/[<>"\\\p{Cc}]/gu, "_")}>>`;
}

/** The name of each secret in a scope, by every spelling of it. A field of a secret is named by its path. */
export function* secretsIn(scope: Scope, names: readonly string[], { plan }: Rondo): Generator<[string, string]> {
  for (const name of names) {
    const value = knownIn(scope, name);
    if (value === undefined || secretTextsOf(plan, name, value).length === 0) continue;
    const data: Json | undefined = typeof value === "string" ? tryParseJson(value) : value;
    for (const [path, part] of [[[], value] as const, ...(isList(data) || isObject(data) ? leavesOf(data) : [])])
      for (const spelling of spellings(textOf(part))) yield [spelling, [name, ...path].join(".")];
  }
}

/** The secrets that a step's own row and captures hold. */
export function ownSecrets(rondo: Rondo, row: Row | undefined, scope: Scope): Map<string, string> {
  const own = [
    ...secretsIn(scopeOf(rondo, row), secretNamesOf(rondo.plan, rondo.layers, rondo.usage.asked), rondo),
    ...secretsIn(scope, [...rondo.secretCaptures.values()].flat(), rondo),
  ];
  // Where two hold the same value, the first names it.
  return new Map(own.reverse());
}

/** The output as a recording holds it, which names no secret. */
export function unnamed(output: string): string {
  return output.replace(PLACEHOLDER, MASK);
}

/** Learns from a baseline where its output shows a secret that only a later step will capture, and names it. */
export function withLaterCaptures(output: string, baseline: string, names: Iterable<string>, secrets: Secrets): string {
  const inOneLayout = (text: string): string => {
    const data = asData(text);
    return data ? sortedJson(data) : text;
  };
  let [named, wanted] = [output, baseline];
  for (const placeholder of Array.from(names, placeholderOf).filter((each) => baseline.includes(each))) {
    [named, wanted] = [inOneLayout(named), inOneLayout(wanted)];
    const at = wanted.indexOf(placeholder);
    const [lead, next] = [wanted.slice(Math.max(0, at - LEAD), at), wanted[at + placeholder.length]];
    const pattern = `${at <= LEAD ? "^" : ""}${RegExp.escape(lead)}([^\\s"<>]+?)${next ? RegExp.escape(next) : "$"}`;
    const secret = new RegExp(pattern).exec(named)?.[1];
    if (secret === undefined) continue;
    secrets.withhold(secret);
    named = named.replaceAll(secret, placeholder);
  }
  return named;
}
