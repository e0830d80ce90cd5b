import { isList, isObject, type Json, sortedJson, textOf, tryParseJson } from "../../base/json.ts";
import { lazy } from "../../base/lazy.ts";
import type { Row } from "../../base/row.ts";
import { MASK, Secrets, spellings } from "../../base/secrets/secrets.ts";
import { recent } from "../../language/query/recent.ts";
import { leavesOf } from "../../language/schema/generate/paths.ts";
import type { Scope } from "../../language/template/scope.ts";
import { type Rondo, scopeOf } from "../../rondo/rondo.ts";
import { knownIn, secretNamesOf, secretTextsOf } from "../../rondo/secrets.ts";
import type { StepContext } from "../../run/hooks.ts";
import { asData } from "./output.ts";

// Outputs are compared with a name in place of each secret, so that one secret cannot pass for another.

const PLACEHOLDER = /<<secret[^<>]*>>/g;

/** A placeholder may stand inside a JSON string. */
const tamed = (name: string): string => name.replace(/[<>"\\\p{Cc}]/gu, "_");

export function placeholderOf(name: string | undefined): string {
  return name === undefined ? "<<secret>>" : `<<secret ${tamed(name)}>>`;
}

/** Another row's secret is named with that row's key. This puts the new keys, given by the old, in a baseline. */
export function withRowsRenamed(keys: ReadonlyMap<string, string>): (baseline: string) => string {
  const renamed = new Map([...keys].map(([old, key]) => [tamed(old), tamed(key)]));
  return (text) =>
    text.replace(/(<<secret [^<>]+? of )([^<>]*)>>/g, (_, head, key) => `${head}${renamed.get(key) ?? key}>>`);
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
function ownSecrets(rondo: Rondo, row: Row | undefined, scope: Scope): Map<string, string> {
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

const WORKSPACE = "<<workspace>>";
const PORT = "<<port>>";

const spellingsOf = recent((folder) => {
  const spellings = new Secrets();
  spellings.add(folder);
  return spellings;
});

function withoutPort(text: string, port: number): string {
  // Not where the same digits are part of a longer number, a word or a hash.
  const pattern = new RegExp(`(?<!\\w|\\d\\.)${port}(?!\\w|\\.\\d)`, "g");
  const replace = (value: Json): Json => {
    if (typeof value === "string") return value.replace(pattern, PORT);
    if (isList(value)) return value.map(replace);
    if (!isObject(value)) return value === port ? PORT : value;
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [replace(key), replace(field)]));
  };
  if (!text.includes(String(port))) return text;
  const data = asData(text);
  return data ? sortedJson(replace(data)) : text.replace(pattern, PORT);
}

/** Takes out of an output what Refrain itself makes differ from run to run, and puts names in place of its secrets. */
export function normalise(
  text: string,
  { rondo, row, scope, run, environment: { stack } }: StepContext,
  nameOfOther: (spelling: string, name: string | undefined) => string | undefined,
): string {
  const own = lazy(() => ownSecrets(rondo, row, scope));
  const workspace = stack.workspace();
  const hidden = run.secrets.replace(
    workspace === undefined ? text : spellingsOf(workspace).mask(text, WORKSPACE),
    (spelling, name) => placeholderOf(own().get(spelling) ?? nameOfOther(spelling, name)),
  );
  return stack.ports().reduce(withoutPort, hidden);
}
