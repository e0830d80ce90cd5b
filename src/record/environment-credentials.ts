import type { Scalar } from "yaml";
import { Secrets } from "../model/secrets.ts";
import { looksTemplated, quotedNode, textNode } from "../rondo/write/nodes.ts";

/** Keeps the environment's credentials out of a recording, in a way that still replays where they are set. */
export class EnvironmentCredentials {
  /** The names of the variables whose values were found in the recording. */
  readonly used = new Set<string>();
  readonly #all = new Secrets();
  readonly #variables: { readonly name: string; readonly value: string; readonly secrets: Secrets }[] = [];

  constructor(environment: Readonly<Record<string, string | undefined>>) {
    for (const [name, value = ""] of Object.entries(environment)) {
      const secrets = new Secrets();
      secrets.addVariable(name, value);
      this.#all.addVariable(name, value);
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
}
