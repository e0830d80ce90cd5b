import { COLOUR, PLAIN } from "../../report/printable.ts";
import { contents, FENCED, LINK, linkedPath, type Page, pageAt, SCHEMA_TOPIC } from "./pages.ts";

export interface Display {
  readonly columns: number;
  readonly colors: boolean;
}

const IMAGE = /^(?:!\[|<img ).*$/gm;
const CODE_SPAN = /(`+)[^`][\s\S]*?\1/g;
const LINK_OR_CODE = new RegExp(`${LINK.source}|(\`+)[^\`][\\s\\S]*?\\3`, "g");

/** How a reader who has only the binary gets to what a link leads to. */
function wayTo(target: string, from: Page): string | undefined {
  const path = linkedPath(from, target);
  if (path === from.path) return undefined;
  const topic = path.endsWith(".schema.json") ? SCHEMA_TOPIC : pageAt(path)?.topic;
  // A no-break space keeps the command on one line.
  return topic ? `refrain\u00a0help\u00a0${topic}` : "in Refrain's repository";
}

function prose(markdown: string, page: Page, display: Display): string {
  const unlinked = markdown.replace(IMAGE, "").replace(LINK_OR_CODE, (whole, text?: string, target?: string) => {
    if (text === undefined || target === undefined || URL.canParse(target)) return whole;
    const way = wayTo(target, page);
    return way ? `${text} (${way})` : text;
  });
  // Without colour, only its backticks tell a key such as `when` from the word.
  const marked = display.colors ? unlinked : unlinked.replace(CODE_SPAN, "``` $& ```");
  return Bun.markdown.ansi(marked, display).replaceAll("\u00a0", " ").trimEnd();
}

/** Bun would drop the file's name, and put a bar before each line, which could then not be copied. */
function example(info: string, lines: string, { colors }: Display): string {
  const { dim } = colors ? COLOUR : PLAIN;
  const title = /title="(.+)"/.exec(info)?.[1];
  return `${dim(title ? `--- ${title} ---` : "---")}\n${lines}${dim("---")}`;
}

export function renderPage(page: Page, display: Display): string {
  // Splitting gives prose, an info string and the block's lines, by turns.
  const parts = page.text.split(FENCED);
  const blocks = parts.map((part, at) => {
    if (at % 3 === 0) return prose(part, page, display);
    return at % 3 === 1 ? example(part, parts[at + 1] as string, display) : "";
  });
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

export function renderContents(): string {
  const entries = contents();
  const width = Math.max(...entries.map(({ page }) => page.topic.length));
  const line = (topic: string, about: string): string => `  ${topic.padEnd(width)}  ${about}\n`;
  const groups = [...Map.groupBy(entries, ({ group }) => group)].map(
    ([group, members]) => `${group}:\n${members.map(({ page, about }) => line(page.topic, about)).join("")}`,
  );
  return [
    "refrain help TOPIC prints a page of the manual.\n" +
      "refrain help KEY prints the page that explains a key or a flag, such as expect.json or --shard.\n",
    ...groups,
    `For an editor:\n${line(SCHEMA_TOPIC, "The JSON Schema of a rondo")}`,
  ].join("\n");
}
