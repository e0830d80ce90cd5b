import { basename, dirname, isAbsolute, relative, sep } from "node:path";
import { unparse } from "papaparse";
import type { Scalar } from "yaml";
import type { Problem } from "../../base/problem.ts";
import { isCredentialName } from "../../base/secrets/credentials.ts";
import { MASK } from "../../base/secrets/secrets.ts";
import { realPath } from "../../base/system/files/inputs.ts";
import { listed } from "../../base/words.ts";
import type { GivenHeaders } from "../../mcp/credentials.ts";
import type { ServerSettings } from "../../mcp/session.ts";
import { looksTemplated, quotedNode, textNode, valueNode, yamlText } from "../../rondo/write.ts";
import { COLUMNS, type StarterRow } from "./starter-rows.ts";

const HEADING = [
  "Each row of the table is one call, and one case in the report. Its columns:",
  "",
  "  run       yes or no. Rows start as no where the tool may change something, or a value is made up.",
  "  tool      the tool to call",
  "  about     what the row tries",
  '  args      the arguments, as JSON. Values such as "example" are made up: put in real ones.',
  "  fails     true where the call must be refused",
  "  expected  text that the output, or the error, must contain. --fill expected writes the blank ones.",
  "",
  "With strict, a warning fails the run, such as one of a reply that breaks the protocol.",
  "With hosts, what those would refuse is a warning too. refrain check --help lists the others.",
];

/** The current folder as the rondo sees it, so that its command means the same wherever it is played from. */
function currentFolderNode(rondoFile: string): object {
  const path = relative(realPath(dirname(rondoFile)), realPath("."));
  if (isAbsolute(path) || looksTemplated(path)) return textNode(realPath("."));
  return quotedNode(["<<rondo_dir>>", ...path.split(sep).filter(Boolean)].join("/"));
}

/** Whether the words are the name of a server in a host's configuration. */
export function isConfigured(words: readonly string[], { command, args, url }: ServerSettings): boolean {
  return url !== words[0] && (command !== words[0] || args.length !== words.length - 1);
}

/** The variable that a masked word of a command sets to a credential, as `API_TOKEN=***` does. */
function maskedVariableIn(word: string): string | undefined {
  return /^\w+(?==\*{3}$)/.exec(word)?.[0];
}

function argumentNode(word: string): Scalar<string> {
  const variable = maskedVariableIn(word);
  return variable ? quotedNode(`${variable}=<<env.${variable}>>`) : textNode(word);
}

/** What the user must do before a rondo can start a server whose words had secrets masked in them. */
export function maskedWordNotes(masked: readonly string[], rondo: string): Problem[] {
  return masked
    .filter((word) => word.includes(MASK))
    .map(maskedVariableIn)
    .map((variable) =>
      variable
        ? { message: `set ${variable} to play ${rondo}, which does not hold its value` }
        : {
            message: `${rondo} has *** where the server's command or URL holds a credential`,
            hint: "write <<env.NAME>> there, and set that variable",
          },
    );
}

/** The value of the rondo's `server`. A configured server goes by its name, so that its credentials stay where they are. */
export function starterServer(
  words: readonly string[],
  settings: ServerSettings,
  headers: readonly StarterHeader[],
  rondoFile: string,
  codes: readonly number[] = [],
): object {
  const refusals = codes.length > 0 ? valueNode(codes) : undefined;
  const { args, url } = settings;
  const [first = ""] = words;
  if (url === first) return { url: textNode(url), headers: headersNode(headers), refusals };
  if (isConfigured(words, settings)) return textNode(first);
  return {
    command: textNode(first),
    args: args.length > 0 ? valueNode(args, argumentNode) : undefined,
    cwd: currentFolderNode(rondoFile),
    refusals,
  };
}

/** A server that goes by its name has no place for its codes. */
export function refusalsNote(codes: readonly number[], rondo: string, areWritten: boolean): Problem {
  const [lead, key] = [
    `the server refuses bad arguments with error ${listed(codes.map(String))}`,
    `refusals: [${codes.join(", ")}]`,
  ];
  return areWritten
    ? { message: `${lead}, so ${rondo} has ${key}` }
    : { message: `${lead}, which is_error does not accept`, hint: `write the server out in ${rondo}, with ${key}` };
}

export function starterTable(rows: readonly StarterRow[]): string {
  return `${unparse([...rows], { columns: [...COLUMNS], newline: "\n" })}\n`;
}

export function starterRondo(server: object, tableFile: string): string {
  const step = {
    name: "answers as the table says",
    when: 'run.lowerAscii() in ["yes", "y", "true", "1"]',
    tool: "<<tool>>",
    args: "<<args>>",
    expect: { is_error: "<<fails>>", contains: "<<expected>>" },
  };
  return yamlText(
    {
      server,
      strict: true,
      hosts: valueNode(["common"]),
      data: textNode(basename(tableFile)),
      case: "<<tool>> <<about>>",
      rondo: [step],
    },
    HEADING,
  );
}

/** A header of `--header`, as a new rondo holds it. A credential is left to an environment variable. */
interface StarterHeader {
  readonly name: string;
  /** With a variable, only what comes before it, such as `Bearer `. */
  readonly text: string;
  readonly variable?: string;
}

export function starterHeaders(headers: GivenHeaders): StarterHeader[] {
  return [...headers].map(([name, value]) => {
    if (!isCredentialName("header", name)) return { name, text: value };
    const [scheme = ""] = /^(?:Bearer|Basic) /i.exec(value) ?? [];
    const variable = /^authorization$/i.test(name) ? "TOKEN" : name.toUpperCase().replace(/\W/g, "_");
    return { name, text: scheme, variable: `MCP_${variable}` };
  });
}

function headersNode(headers: readonly StarterHeader[]): object | undefined {
  const entries = headers.map(({ name, text, variable }) => [
    name,
    variable ? quotedNode(`${text}<<env.${variable}>>`) : textNode(text),
  ]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** What the user must do before the rondo can send these headers. A server that goes by its name has no place for them. */
export function headerNotes(headers: readonly StarterHeader[], rondo: string, areWritten: boolean): Problem[] {
  if (!areWritten && headers.length > 0)
    return [{ message: `${rondo} names a configured server, so give it --header again when you play it` }];
  return headers.flatMap(({ name, variable }) =>
    variable
      ? [{ message: `set ${variable} to the credential for the ${name} header, which ${rondo} does not hold` }]
      : [],
  );
}
