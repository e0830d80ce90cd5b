import { isSpelled } from "../../base/command-line.ts";
import { badInput } from "../../base/fatal.ts";
import { hasColour, isTerminal, terminalWidth } from "../../base/system/streams/terminal.ts";
import { listed, nearest } from "../../base/words.ts";
import { type Commands, flagsOf, HELP_COLUMNS } from "../../commands/common/command.ts";
import { rondoKeys, rondoSchemaText } from "../../rondo/parse/editor-schema.ts";
import { type Explanation, explanationsOf } from "./lookup.ts";
import { PAGES, SCHEMA_TOPIC, TOPICS } from "./pages.ts";
import { type Display, renderContents, renderPage } from "./render.ts";

/** How many further pages are offered for a key. */
const MOST_OTHERS = 2;

/** A flag, a key, or a path of keys. */
const TERM = /^[\w-]+(?:\.[\w-]+)*$/;

/** Says where to look, at the end, since that is what stays on the screen. */
function pointer(term: string, [best, ...others]: readonly Explanation[]): string {
  const where = best?.heading ? `under "${best.heading}" above` : "at the top of this page";
  const topics = others.slice(0, MOST_OTHERS).map(({ page }) => `\`refrain help ${page.topic}\``);
  return `\n\`${term}\` is ${where}.${topics.length > 0 ? ` See also ${listed(topics)}.` : ""}\n`;
}

/** What `refrain help` prints for a word. A topic comes before a key of the same name, and a key before a flag. */
export function helpOn(word: string | undefined, commands: Commands): string {
  if (word === undefined) return renderContents();
  if (word === SCHEMA_TOPIC) return rondoSchemaText();
  const display: Display = {
    columns: isTerminal("stdout") ? Math.min(terminalWidth("stdout"), HELP_COLUMNS) : HELP_COLUMNS,
    colors: hasColour("stdout"),
  };
  const page = PAGES.find(({ topic }) => topic === word.toLowerCase());
  if (page) return renderPage(page, display);

  const flags = flagsOf(commands);
  const keys = rondoKeys();
  const isOwnName = keys.includes(word) || Object.hasOwn(commands, word);
  const flag = flags.find((each) => isSpelled(each, word) || (word === each.name && !isOwnName));
  const term = flag ? `--${flag.name}` : word;
  const found = TERM.test(term) ? explanationsOf(term) : [];
  const [best] = found;
  if (best) return renderPage({ ...best.page, text: best.page.text + pointer(term, found) }, display);

  const near = nearest(word, [...TOPICS, ...keys, ...flags.map(({ name }) => `--${name}`)]);
  throw badInput({
    message: `the manual has no topic, key or flag "${word}"`,
    hint: near && near !== word ? `did you mean "${near}"?` : "refrain help lists the topics",
  });
}
