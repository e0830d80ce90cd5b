import type { Archive } from "./archive.ts";
import { unescaped } from "./xml.ts";

/** A cell's text. Excel writes what XML cannot hold as `_x000D_`. */
export function cellText(written: string): string {
  const text = unescaped(written);
  if (!text.includes("_x")) return text;
  return text.replace(/_x([\dA-Fa-f]{4})_/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

/** Gathers a string from its runs, each of which may have a font of its own. */
export class RichText {
  #text = "";
  #inRun = false;
  /** In the reading aid above Japanese text, which is not part of it. */
  #inPhonetics = false;

  open(name: string): void {
    if (name === "t") this.#inRun = !this.#inPhonetics;
    else if (name === "rPh") this.#inPhonetics = true;
  }

  close(name: string): void {
    if (name === "t") this.#inRun = false;
    else if (name === "rPh") this.#inPhonetics = false;
  }

  text(written: string): void {
    if (this.#inRun) this.#text += cellText(written);
  }

  /** The string so far. The next one starts empty. */
  take(): string {
    const text = this.#text;
    this.#text = "";
    return text;
  }
}

/** The texts that cells refer to by number. */
export async function readSharedStrings(archive: Archive, path: string | undefined): Promise<string[]> {
  const strings: string[] = [];
  // Some writers name the part whether or not they write it.
  if (path === undefined || !archive.has(path)) return strings;
  const rich = new RichText();
  await archive.visit(path, {
    open: (name) => rich.open(name),
    text: (written) => rich.text(written),
    close: (name) => (name === "si" ? strings.push(rich.take()) : rich.close(name)),
  });
  return strings;
}
