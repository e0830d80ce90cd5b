import { isList, isObject, type Json, sortedJson } from "../model/json.ts";
import { lazy } from "../model/lazy.ts";
import { Secrets } from "../model/secrets.ts";
import { recent } from "../query/recent.ts";
import type { StepContext } from "../run/hooks.ts";
import { asData } from "./output.ts";
import { ownSecrets, placeholderOf } from "./secret-names.ts";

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
