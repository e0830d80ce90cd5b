import { clip, grouped } from "../base/words.ts";
import { visible } from "./printable.ts";

// A user's text stands only in code, where Markdown reads nothing and a host makes no link, mention or emoji of it.

const LONGEST_SPAN = 200;

/** More backticks than any run of them in the text, and at least `least`. */
export function backticksAround(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

function span(line: string): string {
  if (line.trim() === "") return line;
  const ticks = backticksAround(line, 1);
  const pad = /^[` ]|[` ]$/.test(line) ? " " : "";
  return `${ticks}${pad}${line}${pad}${ticks}`;
}

/** Text within a line. */
export function code(text: string, longest = LONGEST_SPAN): string {
  return span(visible(clip(text, longest)));
}

/** Text in a table. The text's bars stand between the spans, since parsers disagree on an escaped one inside. */
export function cell(text: string): string {
  return visible(clip(text, LONGEST_SPAN)).split("|").map(span).join("\\|");
}

/** `lines` have been through `visible`. */
export function codeBlock(lines: readonly string[], longest: number): string {
  const text = clip(lines.join("\n"), longest);
  const fence = backticksAround(text, 3);
  return `${fence}text\n${text}\n${fence}`;
}

export function tableRow(cells: readonly string[]): string {
  return `| ${cells.join(" | ")} |`;
}

export function tableHead(titles: readonly string[]): string {
  return [titles, titles.map(() => "---")].map(tableRow).join("\n");
}

/** Parts of a page, kept for as long as they fit into a number of bytes. The others are only counted. */
export class BoundedSection {
  readonly #parts: string[] = [];
  #leftOut = 0;

  constructor(private room: number) {}

  /** `make` is not called once there is no room. */
  add(make: () => string): void {
    const part = this.#leftOut === 0 ? make() : undefined;
    if (part !== undefined) this.room -= Buffer.byteLength(part) + 2;
    if (part !== undefined && this.room >= 0) this.#parts.push(part);
    else this.#leftOut++;
  }

  /** The section as blocks of the page, under `heading`. There are none where nothing was added. */
  blocks(heading: string, { head, more = 0 }: { head?: string; more?: number } = {}): string[] {
    const leftOut = this.#leftOut + more;
    if (this.#parts.length + leftOut === 0) return [];
    const body = head === undefined ? this.#parts : [[head, ...this.#parts].join("\n")];
    return [heading, ...body, ...(leftOut > 0 ? [`And ${grouped(leftOut)} more.`] : [])];
  }
}
