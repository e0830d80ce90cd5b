import { type Json, listOrEmpty, member } from "../base/json.ts";
import { SchemaNode } from "../language/schema/schema-node.ts";
import { entriesOf, type OfferedList } from "../mcp/offered.ts";
import type { RequestOptions, ServerInfo, Session, Tool } from "../mcp/session.ts";
import { OUTPUT } from "../report/flags.ts";
import { backticksAround, tableHead, tableRow } from "../report/markdown-syntax.ts";
import { jsonLine, visible } from "../report/printable.ts";
import { type Command, MANY } from "./common/command.ts";
import { withServer } from "./common/lone-server.ts";
import { outputOr, wantsJson } from "./common/output-flag.ts";
import { OUT } from "./common/rondo-flags.ts";
import { contextOf, HEADER, headersOf, SERVER_FLAGS } from "./common/server-flags.ts";
import { withoutReports } from "./common/without-reports.ts";
import { schemaProblems, uncheckedParts } from "./contract/fit.ts";

/** All that a server says it has. */
interface Offer {
  readonly info: ServerInfo;
  readonly tools: readonly Tool[];
  readonly lists: Readonly<Record<OfferedList, readonly Json[]>>;
}

async function offerOf(session: Session, options: RequestOptions): Promise<Offer> {
  const listOf = async (list: OfferedList): Promise<Json[]> => [...(await entriesOf(session, list, options)).values()];
  const lists = {
    resources: await listOf("resources"),
    resourceTemplates: await listOf("resourceTemplates"),
    prompts: await listOf("prompts"),
  };
  return { info: session.info, tools: [...session.tools.values()], lists };
}

/** In the protocol's own names, with each entry as the server listed it. */
function jsonOf({ info, tools, lists }: Offer): Json {
  const { name = null, version = null, instructions = null, protocolVersion, capabilities } = info;
  const about = { serverInfo: { name, version }, protocolVersion, capabilities, instructions };
  return { ...about, tools: tools.map(({ definition }) => definition), ...lists };
}

const DEEPEST_FIELD = 3;
const CONSTRAINTS = [
  "default",
  "enum",
  "format",
  "pattern",
  "minimum",
  "maximum",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
];
const HINTS = {
  readOnlyHint: "read-only",
  destructiveHint: "destructive",
  idempotentHint: "idempotent",
  openWorldHint: "reaches outside",
};

function textAt(value: Json | undefined, key: string): string {
  const found = member(value, key);
  return typeof found === "string" ? found : "";
}

function fieldRows(node: SchemaNode, prefix = "", depth = 1): string[][] {
  return node.fields.flatMap((name) => {
    const field = node.child(name);
    const { keywords } = field;
    const constraints = CONSTRAINTS.filter((key) => keywords[key] !== undefined).map(
      (key) => `${key} ${codeCell(JSON.stringify(keywords[key]))}`,
    );
    const about = [inline(textAt(keywords, "description")), constraints.length > 0 ? `(${constraints.join(", ")})` : ""]
      .join(" ")
      .trim();
    const isArray = field.types.includes("array");
    const inner =
      depth < DEEPEST_FIELD
        ? fieldRows(isArray ? field.child(0) : field, `${prefix}${name}${isArray ? "[]" : ""}.`, depth + 1)
        : [];
    return [
      [
        codeCell(prefix + name),
        inline(field.types.join(" or ") || "any"),
        node.required.includes(name) ? "yes" : "no",
        about,
      ],
      ...inner,
    ];
  });
}

function toolBlocks(tool: Tool): string[] {
  const { definition } = tool;
  const hints = Object.entries(HINTS)
    .filter(([key]) => member(definition.annotations, key) === true)
    .map(([, word]) => word);
  return [
    `### ${code(tool.name)}`,
    ...prose(textAt(definition, "description")),
    ...(hints.length > 0 ? [`Marked ${hints.join(", ")}.`] : []),
    ...[...schemaProblems(tool), ...uncheckedParts(tool)].map(({ message }) => `**Warning:** ${inline(message)}`),
    ...table(["argument", "type", "required", "description"], fieldRows(SchemaNode.of(tool.inputSchema))),
    ...table(["output field", "type", "always there", "description"], fieldRows(SchemaNode.of(tool.outputSchema))),
  ];
}

function resourceBlocks(resources: readonly Json[], uriKey: string): string[] {
  const cells = (resource: Json): string[] => [
    codeCell(textAt(resource, uriKey)),
    ...["name", "mimeType", "description"].map((key) => inline(textAt(resource, key))),
  ];
  return table(["URI", "name", "type", "description"], resources.map(cells));
}

function promptBlocks(prompt: Json): string[] {
  const rows = listOrEmpty(member(prompt, "arguments")).map((arg) => [
    codeCell(textAt(arg, "name")),
    member(arg, "required") ? "yes" : "no",
    inline(textAt(arg, "description")),
  ]);
  return [
    `### ${code(textAt(prompt, "name"))}`,
    ...prose(textAt(prompt, "description")),
    ...table(["argument", "required", "description"], rows),
  ];
}

/** What a server offers, as a Markdown page. */
function manualOf({ info, tools, lists }: Offer): string {
  const sections = {
    Tools: tools.flatMap(toolBlocks),
    Resources: resourceBlocks(lists.resources, "uri"),
    "Resource templates": resourceBlocks(lists.resourceTemplates, "uriTemplate"),
    Prompts: lists.prompts.flatMap(promptBlocks),
  };
  const body = Object.entries(sections).flatMap(([title, blocks]) =>
    blocks.length > 0 ? [`## ${title}`, ...blocks] : [],
  );
  const about = `${info.version ? `Version ${inline(info.version)}, protocol` : "Protocol"} ${inline(info.protocolVersion)}.`;
  return `${[`# ${inline(info.name ?? "MCP server")}`, about, ...prose(info.instructions ?? ""), ...body].join("\n\n")}\n`;
}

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
function codeCell(text: string): string {
  return /\\\|/.test(text) ? inline(text) : code(text).replaceAll("|", "\\|");
}

/** Nothing where there are no rows. */
export function table(head: readonly string[], rows: readonly (readonly string[])[]): string[] {
  return rows.length > 0 ? [[tableHead(head), ...rows.map(tableRow)].join("\n")] : [];
}

export const docs: Command = {
  usage: "SERVER…",
  summary: "Prints a server's tools, resources and prompts as Markdown or JSON",
  flags: [OUT, OUTPUT, HEADER, ...SERVER_FLAGS],
  ...outputOr("markdown"),
  examples: ["refrain docs node server.js --out TOOLS.md"],
  words: [1, MANY],
  server: { at: 0 },
  run: (line) =>
    withoutReports(line, (command, output) => {
      const context = contextOf(line, command);
      const isJson = wantsJson(line, "markdown");
      const file = line.value(OUT);
      return withServer(line.words, headersOf(line), context, async (session) => {
        const offer = await offerOf(session, { timeoutMs: context.timeoutMs, signal: context.signal });
        const format = isJson
          ? (masked: Offer): string => `${jsonLine(command.secrets.maskData(jsonOf(masked)))}\n`
          : manualOf;
        if (file === undefined) return output.print(offer, format);
        command.inputs.markComplete();
        command.inputs.refuse("--out", file);
        output.writeFile(file, offer, format);
      });
    }),
};
