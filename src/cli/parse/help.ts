import { COMMANDS } from "../commands.ts";

interface Section {
  readonly title?: string;
  readonly body: string;
}

const ABOUT = "Refrain plays a rondo, a YAML file of steps, against an MCP server: once for each row of a table.";

const EXIT_CODES = `  0  something was checked and nothing failed
  1  a case or a gate failed
  2  the command line, rondo or table is wrong
  3  a server could not be started, or a report written`;

function commandList(): string {
  const lines = Object.entries(COMMANDS).map(([name, { usage, summary }]) => [`${name} ${usage}`, summary] as const);
  const width = Math.max(...lines.map(([call]) => call.length));
  return lines.map(([call, summary]) => `  ${call.padEnd(width)}  ${summary}`).join("\n");
}

/** Arranges cac's sections as the help of one command or, without a name, of the whole program. */
export function helpSections(name: string | undefined, sections: readonly Section[]): Section[] {
  const body = (wanted: string): string => sections.find(({ title }) => title === wanted)?.body ?? "";
  // cac takes a switch that starts with "no-" for the negation of one that is on.
  const options = { title: "Options", body: body("Options").replaceAll("(default: true)", "") };
  if (name !== undefined) {
    const own = (title: string): Section => ({ title, body: body(title) });
    return [{ body: COMMANDS[name]?.summary ?? "" }, own("Usage"), options, own("Examples")];
  }
  return [
    { body: ABOUT },
    { title: "Usage", body: body("Usage").replace(/refrain \w+/, "refrain [command]") },
    { title: "Commands", body: commandList() },
    options,
    { title: "Examples", body: `  $ refrain demo\n${body("Examples")}` },
    { title: "Exit codes", body: EXIT_CODES },
    { body: "For a command's own flags, run: refrain COMMAND --help" },
  ];
}
