import { limitGarbage } from "./garbage.ts";

const PIECES_IN_A_CHUNK = 4096;

/** Builds a text from millions of small pieces. Each piece that is kept apart costs many times its length. */
export class TextBuilder {
  readonly #chunks: string[] = [];
  #pieces: string[] = [];

  add(piece: string): void {
    limitGarbage();
    if (this.#pieces.push(piece) < PIECES_IN_A_CHUNK) return;
    this.#chunks.push(this.#pieces.join(""));
    this.#pieces = [];
  }

  get text(): string {
    return [...this.#chunks, this.#pieces.join("")].join("");
  }
}
