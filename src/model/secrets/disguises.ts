import { PrefixTree } from "./prefix-tree.ts";

/** Fewer characters than these would blot out ordinary text. */
const SHORTEST = { base64: 8, beginning: 4 } as const;

/** The value's own base64 and, for each of the three places it can have in a longer text, the digits that it alone decides. */
function base64Forms(value: string): string[] {
  const bytes = Buffer.from(value);
  const inside = [0, 1, 2].map((shift) => {
    const digits = Buffer.concat([Buffer.alloc(shift), bytes]).toString("base64");
    return digits.slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3));
  });
  const forms = [bytes.toString("base64"), ...inside].filter((form) => form.length >= SHORTEST.base64);
  return forms.flatMap((form) => [form, form.replaceAll("+", "-").replaceAll("/", "_"), encodeURIComponent(form)]);
}

/** Finds secrets that are encoded or cut off. It encodes them on first use, which a run that passes is spared. */
export class Disguises {
  readonly #values = new PrefixTree();
  readonly #base64 = new PrefixTree();
  #unencoded: string[] = [];

  add(value: string): void {
    if (value.trim() === "" || this.#values.has(value)) return;
    this.#values.add(value);
    this.#unencoded.push(value);
  }

  maskBase64(text: string, mask: string): string {
    // A blob is often a JSON file, in which the value is escaped.
    const spelled = this.#unencoded
      .splice(0)
      .flatMap((value) => [...new Set([value, JSON.stringify(value).slice(1, -1)])]);
    for (const value of spelled) for (const form of new Set(base64Forms(value))) this.#base64.add(form);
    return this.#base64.replaceIn(text, () => mask);
  }

  /** Masks the beginning of a secret with which an unfinished last line ends. */
  maskLastWords(text: string, mask: string): string {
    for (let at = text.lastIndexOf("\n") + 1; at <= text.length - SHORTEST.beginning; at++)
      if (this.#values.continues(text, at)) return text.slice(0, at) + mask;
    return text;
  }
}
