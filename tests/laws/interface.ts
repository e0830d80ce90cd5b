// What Refrain offers, as its users can learn it.

import schema from "../../docs/rondo.schema.json";
import { refrain } from "../support/refrain.ts";

const { stdout } = await refrain(["play", "--help"]);

/** The flags of `play`, each with the name that the help gives its value, if it needs one. */
export const FLAGS = Object.fromEntries(
  [...stdout.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)(?: <(.*?)>)?/gm)].map(([, flag, value]) => [flag, value]),
);

/** A step's keys are the same wherever it stands, and so are a server's. */
const SAME_AS = { "servers.*": "server" };
const ANY = Symbol("any value");

function* walk(node, value, path) {
  if (node.$ref) {
    if (value !== ANY || !path.startsWith("step")) yield* walk(schema.definitions.step, value, "step");
    return;
  }
  for (const choice of node.anyOf ?? []) yield* walk(choice, value, path);
  if (value !== ANY && (typeof value !== "object" || value === null)) return;
  if (node.items)
    for (const item of value === ANY ? [ANY] : Array.isArray(value) ? value : []) yield* walk(node.items, item, path);
  for (const [key, inner] of Object.entries(node.properties ?? {})) {
    if (value !== ANY && !Object.hasOwn(value, key)) continue;
    const name = path ? `${path}.${key}` : key;
    yield name;
    yield* walk(inner, value === ANY ? ANY : value[key], name);
  }
  if (typeof node.additionalProperties !== "object") return;
  for (const inner of value === ANY ? [ANY] : Object.values(value))
    yield* walk(node.additionalProperties, inner, SAME_AS[`${path}.*`] ?? `${path}.*`);
}

/** The keys that a document uses, by the editors' schema, as `server.env` or `step.expect.json`. */
export const keysIn = (document) => [...walk(schema, document, "")];

/** Every key that a rondo may have. */
export const KEYS = [...new Set(keysIn(ANY))];
