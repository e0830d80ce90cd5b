import { posix } from "node:path";

/** What scripts/manual.ts makes of the README, the changelog and `docs`. */
const { texts } = require("../../../dist/manual.js") as { readonly texts: Readonly<Record<string, string>> };

export interface Page {
  /** In the repository. */
  readonly path: string;
  /** What follows `refrain help`. */
  readonly topic: string;
  readonly text: string;
}

export const PAGES: readonly Page[] = Object.entries(texts).map(([path, text]) => ({
  path,
  topic: posix.basename(path, ".md").toLowerCase(),
  text,
}));

/** The one topic that is no page: the JSON Schema of a rondo. */
export const SCHEMA_TOPIC = "schema";

export const TOPICS: readonly string[] = [...PAGES.map(({ topic }) => topic), SCHEMA_TOPIC];

/** A fenced block, with its info string and its lines. */
export const FENCED = /^```(.*)\n([\s\S]*?)^```$/gm;

/** A link, with its text and its target. The text may hold code, and that may hold brackets. */
export const LINK = /\[((?:`[^`]*`|[^[\]`])*)\]\(([^)\s]+)\)/g;

/** The path in the repository that a relative link leads to. */
export function linkedPath(from: Page, target: string): string {
  const [file] = target.split("#");
  return file ? posix.join(posix.dirname(from.path), file) : from.path;
}

export function pageAt(path: string): Page | undefined {
  return PAGES.find((page) => page.path === path);
}

/** None for a line that is no row of a table. */
export function cellsOf(line: string): string[] {
  const cells = line.startsWith("|") ? line.split(/(?<!\\)\|/) : [];
  return cells.slice(1, -1).map((cell) => cell.trim());
}

interface Entry {
  readonly group: string;
  readonly page: Page;
  readonly about: string;
}

/** The README's table of pages. A row has a group, unless it goes on with the one above, a link, and what it is about. */
export function contents(): Entry[] {
  const readme = pageAt("README.md") as Page;
  let group = "";
  return readme.text.split("\n").flatMap((line) => {
    const [first, link = "", about = ""] = cellsOf(line);
    const [[, , target] = []] = link.matchAll(LINK);
    const page = target && pageAt(linkedPath(readme, target));
    if (!page) return [];
    group = first || group;
    return { group, page, about };
  });
}
