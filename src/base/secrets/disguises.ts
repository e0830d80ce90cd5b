import { isPlainWords, SHORTEST } from "./credentials.ts";
import { PrefixTree } from "./prefix-tree.ts";

/** Pieces take far more memory than the secrets that they are cut from, so later secrets are found only whole. */
const MOST_PIECES = 200_000;
const SHORT_TEXT = 100;

/** The value's own base64 and, for each of the three places it can have in a longer text, the digits that it alone decides. */
function base64Forms(value: string): string[] {
  const padded = Buffer.from(`\0\0${value}`);
  const length = padded.length - 2;
  const inside = [0, 1, 2].map((shift) => {
    const digits = padded.toString("base64", 2 - shift);
    return digits.slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + length) * 4) / 3));
  });
  const forms = [padded.toString("base64", 2), ...inside].filter((form) => form.length >= SHORTEST.guessed);
  return forms.flatMap((form) =>
    /[+/=]/.test(form) ? [form, form.replaceAll("+", "-").replaceAll("/", "_"), encodeURIComponent(form)] : form,
  );
}

/** Finds secrets that are encoded or cut. It encodes and cuts them only once a text calls for it. */
export class Disguises {
  readonly #values = new PrefixTree();
  readonly #base64 = new PrefixTree();
  readonly #pieces = new PrefixTree();
  #piecesLeft = MOST_PIECES;
  #looksLeft = 8;
  readonly #unencoded: string[] = [];
  readonly #uncut: string[] = [];

  /** The pieces of JSON text are not telling, since they include the names of its fields. */
  add(value: string, hasTellingPieces: boolean): void {
    if (value.trim() === "" || this.#values.has(value)) return;
    this.#values.add(value);
    this.#unencoded.push(value);
    if (hasTellingPieces) this.#uncut.push(value);
  }

  mask(text: string, mask: string): string {
    // A blob is often a JSON file, in which the value is escaped.
    const spelled = this.#unencoded
      .splice(0)
      .flatMap((value) => [...new Set([value, JSON.stringify(value).slice(1, -1)])]);
    for (const value of spelled) for (const form of new Set(base64Forms(value))) this.#base64.add(form);
    for (const value of this.#mayHoldNewPiece(text) ? this.#uncut.splice(0) : [])
      for (let end = SHORTEST.guessed; end <= value.length && this.#piecesLeft-- > 0; end++)
        this.#pieces.add(value.slice(end - SHORTEST.guessed, end));
    // A secret such as "password-1" must not blot out its word.
    return this.#pieces.replaceIn(
      this.#base64.replaceIn(text, () => mask),
      (piece) => (piece.length < SHORTEST.inherited && isPlainWords(piece) ? piece : mask),
    );
  }

  /** Every run masks its servers' names. A few such texts are sooner looked for in the secrets than those are cut. */
  #mayHoldNewPiece(text: string): boolean {
    if (text.length > SHORT_TEXT || this.#looksLeft-- <= 0) return true;
    const uncut = this.#uncut.join("\n");
    for (let end = SHORTEST.guessed; end <= text.length; end++)
      if (uncut.includes(text.slice(end - SHORTEST.guessed, end))) return true;
    return false;
  }

  /** Masks the beginning of a secret with which an unfinished last line ends. */
  maskLastWords(text: string, mask: string): string {
    for (let at = text.lastIndexOf("\n") + 1; at <= text.length - SHORTEST.part; at++)
      if (this.#values.continues(text, at)) return text.slice(0, at) + mask;
    return text;
  }
}
