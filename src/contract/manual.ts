import type { Tool } from "../mcp/session.ts";
import { type Json, listOrEmpty, member } from "../model/json.ts";
import { SchemaNode } from "../schema/schema-node.ts";
import { schemaProblems, uncheckedParts } from "./fit.ts";
import { code, codeCell, inline, prose, table } from "./markdown.ts";
import type { Offer } from "./offer.ts";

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
export function manualOf({ info, tools, lists }: Offer): string {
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
