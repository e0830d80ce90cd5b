import { isList, isObject, type Json, textOf, tryParseJson } from "../model/json.ts";
import type { Row } from "../model/row.ts";
import { MASK, type Secrets, spellings } from "../model/secrets.ts";
import type { Rondo } from "../rondo/rondo.ts";
import { scopeOf } from "../rondo/rondo.ts";
import { knownIn, secretNamesOf, secretTextsOf } from "../rondo/secrets.ts";
import { leavesOf } from "../schema/generate/paths.ts";
import type { Scope } from "../template/scope.ts";

// Outputs are compared with a name in place of each secret, so that one secret cannot pass for another.

const PLACEHOLDER = /<<secret[^<>]*>>/g;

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

/** Names the secrets that have become known since the text was made, such as one that a later step has captured. */
export function withLateSecretsNamed(text: string, secrets: Secrets): string {
  return secrets.replace(text, (_, name) => placeholderOf(name));
}
