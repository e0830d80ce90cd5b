// What hosts and the APIs of their models refuse. docs/check.md has a line for each rule.

import { isList, isObject, type JsonObject, listOrEmpty, member, objectOrEmpty } from "../../base/json.ts";
import { quoteValue } from "../../base/quote.ts";
import { listed } from "../../base/words.ts";
import { formatPath } from "../../language/query/json-path.ts";
import { draftOf, LATEST_DRAFT } from "../../language/schema/keywords.ts";
import { plain } from "../../mcp/transport/incoming.ts";
import type { HostName } from "../../rondo/plan.ts";
import {
  type FindFlaws,
  hasType,
  inSchemas,
  inTools,
  mostTools,
  ofServer,
  partsOf,
  sameNames,
  tooLong,
  tooMany,
} from "./flaws.ts";

interface RuleSource {
  readonly where: string;
  /** A rule that users only report warns, where the others fail. */
  readonly standing: "documented" | "in the vendor's code" | "reported by users";
  readonly read: string;
}

export interface HostRule {
  readonly name: string;
  /** What is wrong with a server that breaks it. */
  readonly flaw: string;
  /** Who refuses that, and how. */
  readonly effect: string;
  readonly mend: string;
  readonly source: RuleSource;
}

export interface ListRule extends HostRule {
  readonly host: HostName;
  readonly find: FindFlaws;
}

export interface ResultRule extends HostRule {
  find(result: JsonObject, tool: JsonObject): string | false | undefined;
}

const documented = (where: string, read: string): RuleSource => ({ where, standing: "documented", read });
const coded = (where: string, read: string): RuleSource => ({ where, standing: "in the vendor's code", read });
const reported = (where: string, read: string): RuleSource => ({ where, standing: "reported by users", read });

const CLAUDE_CODE = documented("https://code.claude.com/docs/en/mcp", "2027-01-03");
const OPENAI_STRICT = documented("https://developers.openai.com/api/docs/guides/structured-outputs", "2027-01-03");
const GEMINI = documented("the types of @google/genai 2.32.0", "2027-01-03");

const NOT_STRICT = ["allOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas"];
const GEMINI_KEYWORDS = `anyOf default description enum example format items maxItems maxLength maxProperties maximum
  minItems minLength minProperties minimum nullable pattern properties propertyOrdering required title type`.split(
  /\s+/,
);
const IMAGE_TYPES: readonly unknown[] = ["image/jpeg", "image/png", "image/gif", "image/webp"];

function hasKeywords(schema: JsonObject, isRefused: (keyword: string) => boolean): string | false {
  const found = Object.keys(schema).filter(isRefused);
  return found.length > 0 && `has ${listed(found)}`;
}

const propertiesOf = (schema: JsonObject): string[] => Object.keys(objectOrEmpty(schema.properties));
const isOfObjects = (schema: JsonObject): boolean => hasType(schema, "object") || isObject(schema.properties);
const total = (counts: readonly number[]): number => counts.reduce((sum, count) => sum + count, 0);

export const LIST_RULES: readonly ListRule[] = [
  {
    name: "tool-name",
    host: "common",
    flaw: "a tool's name is not one that models take",
    effect: "the APIs of OpenAI and Bedrock refuse the request; Anthropic's does too, but takes 128 characters",
    mend: "use 1 to 64 letters, digits, _ and -, with no dot",
    source: documented("FunctionDefinition in openai 6.49.0, and Bedrock's ToolSpecification", "2027-01-03"),
    find: inTools(({ name }) => [
      name === "" && "name is empty",
      /[^\w-]/.test(name) && `name has ${quoteValue(/[^\w-]/u.exec(name)?.[0] ?? "")}`,
      tooLong("name", name, 64),
    ]),
  },
  {
    name: "argument-name",
    host: "common",
    flaw: "an argument's name is not one that models take",
    effect: "Anthropic's API refuses the request, so Claude Code leaves the tool out",
    mend: "use 1 to 64 letters, digits, _, . and -",
    source: CLAUDE_CODE,
    find: inTools(({ inputSchema }) =>
      propertiesOf(objectOrEmpty(inputSchema))
        .filter((name) => !/^[\w.-]{1,64}$/.test(name))
        .map((name) => formatPath(["inputSchema", "properties", name])),
    ),
  },
  {
    name: "duplicate-name",
    host: "common",
    flaw: "two tools have one name",
    effect: "Anthropic's API refuses the request",
    mend: "rename one of them",
    source: reported("https://github.com/baguskto/threads-mcp/issues/2", "2027-01-03"),
    find: sameNames(),
  },
  {
    name: "root-union",
    host: "common",
    flaw: "a schema has anyOf, oneOf or allOf at its root",
    effect: "Anthropic's API refuses the request, so Claude Code rewrites the schema or leaves the tool out",
    mend: "list every argument under properties, and check in the tool which of them go together",
    source: CLAUDE_CODE,
    find: inSchemas(({ schema, under }) => !under && hasKeywords(schema, (key) => /^(any|one|all)Of$/.test(key))),
  },
  {
    name: "root-properties",
    host: "common",
    flaw: "a schema has no properties at its root",
    effect: "OpenAI's API refuses the request",
    mend: 'add "properties": {}',
    source: reported("https://github.com/containers/kubernetes-mcp-server/issues/717", "2027-01-03"),
    find: inSchemas(({ schema, under }) => !under && schema.properties === undefined && "has no properties"),
  },
  {
    name: "array-items",
    host: "common",
    flaw: "an array has no items",
    effect: "VS Code fails every chat request, and users report the same of OpenAI's API",
    mend: 'say what it holds, or add "items": {} for anything',
    source: coded("toolSchemaNormalizer.ts in microsoft/vscode-copilot-chat", "2027-01-03"),
    find: inSchemas(({ schema }) => hasType(schema, "array") && !schema.items && "has no items"),
  },
  {
    name: "description-length",
    host: "common",
    flaw: "a description is too long",
    effect: "Claude Code cuts it, and the model never sees the rest",
    mend: "shorten it, and put what matters first",
    source: documented("https://code.claude.com/docs/en/changelog, at 2.1.296", "2027-01-03"),
    find: (server) => [
      ...ofServer(tooLong("instructions", server.info.instructions, 4096)),
      ...inTools(({ description }) => tooLong("description", description, 4096))(server),
    ],
  },
  {
    name: "openai-required",
    host: "openai-strict",
    flaw: "a property is optional",
    effect: "OpenAI's API refuses the request in strict mode",
    mend: "require it, and allow null in its place",
    source: OPENAI_STRICT,
    find: inSchemas(({ schema }) => {
      const required = new Set(listOrEmpty(schema.required));
      const optional = propertiesOf(schema).filter((name) => !required.has(name));
      return optional.length > 0 && `does not require ${listed(optional, "or")}`;
    }),
  },
  {
    name: "openai-closed",
    host: "openai-strict",
    flaw: "an object allows further properties",
    effect: "OpenAI's API refuses the request in strict mode",
    mend: 'add "additionalProperties": false',
    source: OPENAI_STRICT,
    find: inSchemas(({ schema }) => isOfObjects(schema) && schema.additionalProperties !== false && "is open"),
  },
  {
    name: "openai-keywords",
    host: "openai-strict",
    flaw: "a schema has a keyword that strict mode lacks",
    effect: "OpenAI's API refuses the request in strict mode",
    mend: "say it with anyOf, or check it in the tool",
    source: OPENAI_STRICT,
    find: inSchemas(({ schema }) => hasKeywords(schema, (key) => NOT_STRICT.includes(key))),
  },
  {
    name: "openai-size",
    host: "openai-strict",
    flaw: "a schema is too large",
    effect: "OpenAI's API refuses the request in strict mode",
    mend: "flatten it, or split the tool",
    source: OPENAI_STRICT,
    find: inTools((tool) => {
      const parts = partsOf(tool);
      const levels = parts.reduce((most, { schema, depth }) => Math.max(most, isOfObjects(schema) ? depth + 1 : 0), 0);
      return [
        tooMany("inputSchema", levels, 10, "level"),
        tooMany("inputSchema", total(parts.map(({ schema }) => propertiesOf(schema).length)), 5000, "field"),
        tooMany("inputSchema", total(parts.map(({ schema }) => listOrEmpty(schema.enum).length)), 1000, "enum value"),
      ];
    }),
  },
  {
    name: "gemini-name",
    host: "gemini",
    flaw: "a tool's name starts with neither a letter nor _",
    effect: "Gemini's API refuses the request",
    mend: "start it with a letter",
    source: GEMINI,
    find: inTools(({ name }) => /^[^A-Za-z_]/.test(name) && `name starts with ${quoteValue([...name][0] ?? "")}`),
  },
  {
    name: "gemini-keywords",
    host: "gemini",
    flaw: "a schema has what Gemini's parameters lack",
    effect: "Gemini's API refuses the request, unless the host rewrites the schema or sends it as parametersJsonSchema",
    mend: "leave the keyword out, and write each $ref in place",
    source: GEMINI,
    find: inSchemas(({ schema }) => hasKeywords(schema, (key) => !GEMINI_KEYWORDS.includes(key))),
  },
  {
    name: "gemini-one-type",
    host: "gemini",
    flaw: "a value has a list of types",
    effect: "Gemini's API refuses the request, unless the host rewrites the schema or sends it as parametersJsonSchema",
    mend: "use anyOf, or one type with nullable",
    source: GEMINI,
    find: inSchemas(({ schema: { type } }) => isList(type) && `has the type ${quoteValue(type)}`),
  },
  {
    name: "gemini-untyped",
    host: "gemini",
    flaw: "an argument has no type",
    effect: "Gemini's API refuses the request",
    mend: "give it a type",
    source: reported("https://github.com/google-gemini/gemini-cli/issues/4400", "2027-01-03"),
    find: inSchemas(
      ({ schema: { type, anyOf, $ref }, under }) => under === "properties" && !(type ?? anyOf ?? $ref) && "has no type",
    ),
  },
  {
    name: "gemini-enum",
    host: "gemini",
    flaw: "an enum holds an empty string, or what is no string",
    effect: "Gemini's API refuses the request",
    mend: "list only strings, and leave the argument out to mean none",
    source: reported("https://github.com/sbroenne/mcp-server-excel/issues/607", "2027-01-03"),
    find: inSchemas(({ schema }) => {
      const odd = listOrEmpty(schema.enum).find((value) => typeof value !== "string" || value === "");
      return odd !== undefined && `allows ${quoteValue(odd)}`;
    }),
  },
  {
    name: "gemini-tool-count",
    host: "gemini",
    flaw: "there are too many tools",
    effect: "Gemini's API refuses the request",
    mend: "merge tools, or let users choose among sets of them",
    source: GEMINI,
    find: mostTools(512),
  },
  {
    name: "bedrock-description",
    host: "bedrock",
    flaw: "a description is empty",
    effect: "Bedrock's Converse API refuses the request",
    mend: "say what the tool does",
    source: documented(
      "https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ToolSpecification.html",
      "2027-01-03",
    ),
    find: inTools(({ description }) => description === "" && "description is empty"),
  },
  {
    name: "vscode-name",
    host: "vscode",
    flaw: "two tools' names differ only near their ends",
    effect: "VS Code cuts an id at 64 characters, of which its prefix takes up to 18, and the two then have one id",
    mend: "shorten the names to 46 characters",
    source: coded("McpToolName in microsoft/vscode", "2027-01-03"),
    find: (server) => sameNames(46)(server).filter(({ tool = "" }) => tool.length >= 46),
  },
  {
    name: "vscode-tool-count",
    host: "vscode",
    flaw: "there are too many tools",
    effect: "VS Code refuses the chat request",
    mend: "merge tools, or let users choose among sets of them",
    source: documented("https://code.visualstudio.com/docs/copilot/agents/agent-tools", "2027-01-03"),
    find: mostTools(128),
  },
  {
    name: "cursor-name",
    host: "cursor",
    flaw: "the server's and a tool's name are too long together",
    effect: "Cursor leaves the tool out",
    mend: "shorten either",
    source: reported("https://github.com/ComposioHQ/composio/issues/2788", "2027-01-03"),
    find: inTools(({ name }, { info }) => tooLong("name, with the server's,", `${info.name ?? ""}${name}`, 59)),
  },
  {
    name: "cursor-tool-count",
    host: "cursor",
    flaw: "there are too many tools",
    effect: "Cursor warns, and may leave tools out",
    mend: "merge tools, or let users choose among sets of them",
    source: reported("https://github.com/Snowflake-Labs/mcp/issues/77", "2027-01-03"),
    find: mostTools(80),
  },
  {
    name: "claude-code-name",
    host: "claude-code",
    flaw: "the server's and a tool's name are too long together",
    effect: "Claude Code leaves the tool out",
    mend: "shorten either",
    source: CLAUDE_CODE,
    find: inTools(({ name }, { info }) =>
      tooLong("name, as mcp__SERVER__TOOL,", `mcp__${info.name ?? ""}__${name}`, 128),
    ),
  },
  {
    name: "claude-code-draft",
    host: "claude-code",
    flaw: "a schema is valid only in an older draft",
    effect: "Anthropic's API reads it as draft 2020-12, and refuses the request",
    mend: "write a tuple with prefixItems, and an exclusive bound as a number",
    source: CLAUDE_CODE,
    // In a schema that claims 2020-12, the audit finds these.
    find: inSchemas(
      ({ schema }, { inputSchema = true }) =>
        draftOf(inputSchema) !== LATEST_DRAFT &&
        hasKeywords(schema, (key) =>
          key === "items" ? isList(schema.items) : /^exclusiveM/.test(key) && typeof schema[key] === "boolean",
        ),
    ),
  },
];

/** Only a call can break these, so `play` warns of them and `check` cannot. */
export const RESULT_RULES: readonly ResultRule[] = [
  {
    name: "result-size",
    flaw: "a result is too long",
    effect: "Claude Code gives the model a file's path in its place",
    mend: `return it in pages, or raise the limit with the tool's _meta["anthropic/maxResultSizeChars"]`,
    source: CLAUDE_CODE,
    find({ content, structuredContent }, tool) {
      const asked = plain(member(tool._meta, "anthropic/maxResultSizeChars"));
      const most = Math.min(Math.max(typeof asked === "number" ? asked : 0, 50_000), 500_000);
      const texts = listOrEmpty(content).map((block) => member(member(block, "resource") ?? block, "text"));
      const length = total(texts.map((text) => (typeof text === "string" ? text.length : 0)));
      return (
        tooMany("content", length, most, "character") ||
        tooLong("structuredContent", JSON.stringify(structuredContent), most)
      );
    },
  },
  {
    name: "image-type",
    flaw: "an image is of a type that models do not take",
    effect: "Anthropic's API refuses the request",
    mend: "send JPEG, PNG, GIF or WebP",
    source: coded("Base64ImageSource in @anthropic-ai/sdk 1.25.0", "2027-01-03"),
    find({ content }) {
      const blocks = listOrEmpty(content).map(objectOrEmpty);
      const index = blocks.findIndex(({ type, mimeType }) => type === "image" && !IMAGE_TYPES.includes(mimeType));
      return index >= 0 && `content[${index}].mimeType is ${quoteValue(blocks[index]?.mimeType ?? null)}`;
    },
  },
];
