import { Secrets } from "../model/secrets.ts";
import { looksTemplated, spellText } from "../rondo/write/spelling.ts";
import { quoted } from "../yaml/scalars.ts";

/** Keeps the environment's credentials out of a recording, in a way that still replays where they are set. */
export class Redactor {
  /** The variables whose values turned up. */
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

  /** For what the server said. */
  mask(text: string): string {
    const masked = this.#all.mask(text);
    if (masked === text) return text;
    for (const { name, secrets } of this.#variables) if (secrets.mask(text) !== text) this.used.add(name);
    return masked;
  }

  /** For what is sent to the server, as YAML. A credential becomes `<<env.NAME>>`. */
  readonly spell = (text: string): string => {
    const masked = this.mask(text);
    if (masked === text || looksTemplated(text)) return spellText(masked);
    return quoted(
      this.mask(this.#variables.reduce((all, { name, value }) => all.replaceAll(value, () => `<<env.${name}>>`), text)),
    );
  };
}
