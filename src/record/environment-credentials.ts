import type { Node, Scalar } from "yaml";
import { isList, isObject, type Json, textOf } from "../model/json.ts";
import { credentialsSetBy, isLikelyCredential, SHORTEST } from "../model/secrets/credentials.ts";
import { Secrets } from "../model/secrets.ts";
import { looksTemplated, quotedNode, textNode, valueNode } from "../rondo/write/nodes.ts";

/**
 * Keeps the credentials in the environment, and those that the server's command sets, out of a recording. It does so
 * in a way that still replays where those variables are set.
 */
export class EnvironmentCredentials {
  /** The names of the variables whose values were found in the recording. */
  readonly used = new Set<string>();
  readonly #all = new Secrets();
  readonly #variables: { readonly name: string; readonly value: string; readonly secrets: Secrets }[] = [];

  constructor(environment: NodeJS.ProcessEnv, command: readonly string[]) {
    for (const [name, value = ""] of [...Object.entries(environment), ...credentialsSetBy(command)]) {
      const secrets = new Secrets();
      for (const each of [secrets, this.#all]) {
        if (isLikelyCredential(name, value)) each.addValue(value, SHORTEST.guessed);
        each.addUrls(value);
      }
      if (!secrets.isEmpty) this.#variables.push({ name, value, secrets });
    }
    this.#variables.sort((a, b) => b.value.length - a.value.length);
  }

  /** Hides each credential behind a mask. For what the server said. */
  mask(text: string): string {
    const masked = this.#all.mask(text);
    if (masked === text) return text;
    for (const { name, secrets } of this.#variables) if (secrets.mask(text) !== text) this.used.add(name);
    return masked;
  }

  /** The node for text that is sent to the server. Each credential in it becomes `<<env.NAME>>`. */
  readonly nodeOf = (text: string): Scalar<string> => {
    const masked = this.mask(text);
    // Text that is tagged !literal cannot also hold a placeholder.
    if (masked === text || looksTemplated(text)) return textNode(masked);
    const template = this.#variables.reduce(
      (all, { name, value }) => all.replaceAll(value, () => `<<env.${name}>>`),
      text,
    );
    return quotedNode(this.mask(template));
  };

  /** The node for data that is sent to the server. A field's name can hold no placeholder, so it is masked. */
  dataNode(value: Json): Node {
    const prepared = (part: Json): Json => {
      if (isList(part)) return part.map(prepared);
      if (isObject(part))
        return Object.fromEntries(Object.entries(part).map(([key, item]) => [this.mask(key), prepared(item)]));
      const text = textOf(part);
      return this.mask(text) === text ? part : text;
    };
    return valueNode(prepared(value), this.nodeOf);
  }
}
