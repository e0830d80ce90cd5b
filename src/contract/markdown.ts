import { backticksAround, tableHead, tableRow } from "../report/markdown/syntax.ts";
import { visible } from "../report/paint.ts";

/** A server's words on one line, where they can start no markup. */
export function inline(text: string): string {
  return visible(text.trim().replace(/\s+/g, " ")).replace(/[\\`*_[\]<>|#~&$!]/g, "\\$&");
}

/** A server's words as paragraphs that keep their line breaks. */
export function prose(text: string): string[] {
  // At the start of a line these would begin a list or a rule, or underline the line before.
  const line = (raw: string): string =>
    inline(raw)
      .replace(/^[-+=:]/, "\\$&")
      .replace(/^(\d+)([.)])/, "$1\\$2");
  return text
    .split(/\n\s*\n/)
    .map((paragraph) => paragraph.split("\n").map(line).filter(Boolean).join("\\\n"))
    .filter(Boolean);
}

export function code(text: string): string {
  const shown = visible(text);
  const fence = backticksAround(shown, 1);
  return fence.length > 1 || shown === "" ? `${fence} ${shown} ${fence}` : `${fence}${shown}${fence}`;
}

/** In a table a bar ends the cell even inside a code span, unless it is escaped. */
export function codeCell(text: string): string {
  return /\\\|/.test(text) ? inline(text) : code(text).replaceAll("|", "\\|");
}

/** Nothing where there are no rows. */
export function table(head: readonly string[], rows: readonly (readonly string[])[]): string[] {
  return rows.length > 0 ? [[tableHead(head), ...rows.map(tableRow)].join("\n")] : [];
}
