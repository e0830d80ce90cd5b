import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { LIST_RULES, RESULT_RULES } from "../../src/features/hosts/rules.ts";
import { PROBES } from "../../src/mcp/probes/probes.ts";
import { binary, refrain, root } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { checked, commandLine } from "../support/servers.ts";
import { check, checkRondo, rondoOf, tool } from "./support.ts";

const text = { type: "string" };
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const toolsOf = (count) => ({ tools: many(count, (index) => tool(`t${index}`)) });
const one = (properties, more) => ({ tools: [tool("a", properties, more)] });
const named = (...names) => ({ tools: names.map((name) => tool(name)) });
const nested = (levels) => (levels > 1 ? { x: tool("", nested(levels - 1)).inputSchema } : {});
const describedAs = (description) => ({ tools: [{ ...tool("a"), description }] });
const DRAFT_7 = { $schema: "http://json-schema.org/draft-07/schema#" };

/** For each rule, a server that just breaks it, what is said of that, and one that just keeps it. */
const PAIRS = {
  "tool-name": [named("a.b", "x".repeat(65)), 'name has "."', named("a-b_C9", "x".repeat(64))],
  "argument-name": [
    one({ "f[0]": text }),
    'inputSchema.properties["f[0]"]',
    one({ "f.0": tool("", { $: text }).inputSchema }),
  ],
  "duplicate-name": [named("a", "a"), "name is listed again", named("a", "A")],
  "root-union": [one({}, { oneOf: [{}] }), "inputSchema has oneOf", one({ x: { oneOf: [text] } })],
  "root-properties": [
    one({}, { properties: undefined }),
    "inputSchema has no properties",
    one({ x: { type: "object" } }),
  ],
  "array-items": [
    one({ x: { anyOf: [{ type: ["array", "null"] }] } }),
    "inputSchema.properties.x.anyOf[0] has no items",
    one({ x: { type: "array", items: {}, default: { type: "array" } } }),
  ],
  "description-length": [
    { ...describedAs("x".repeat(4097)), instructions: "x".repeat(5000) },
    "instructions has 5,000 characters, more than 4,096",
    describedAs("x".repeat(4096)),
  ],
  "openai-required": [one({ x: text }, { required: [] }), "inputSchema does not require x", one({ x: text })],
  "openai-closed": [one({ x: { type: "object" } }), "inputSchema.properties.x is open", one(nested(2))],
  "openai-keywords": [one({ x: { not: text } }), "inputSchema.properties.x has not", one({ not: text })],
  "openai-size": [one(nested(11)), "inputSchema has 11 levels, more than 10", one(nested(10))],
  "gemini-name": [named("3d"), 'name starts with "3"', named("_3d")],
  "gemini-keywords": [
    one({}),
    "inputSchema has additionalProperties",
    one({ const: text }, { additionalProperties: undefined }),
  ],
  "gemini-one-type": [one({ x: { type: ["string", "null"] } }), "x has the type", one({ x: { anyOf: [text] } })],
  "gemini-untyped": [
    one({ x: { enum: ["a"] } }),
    "inputSchema.properties.x has no type",
    one({ x: { anyOf: [text] } }),
  ],
  "gemini-enum": [one({ x: { ...text, enum: ["a", ""] } }), 'x allows ""', one({ x: { ...text, enum: ["a"] } })],
  "gemini-tool-count": [toolsOf(513), "the list has 513 tools, more than 512", toolsOf(512)],
  "bedrock-description": [describedAs(""), "description is empty", describedAs(undefined)],
  "vscode-name": [
    named(...many(2, (index) => "x".repeat(46) + index)),
    "name starts with the same 46 characters",
    named(...many(2, (index) => `${"x".repeat(45)}${index}-and-more`)),
  ],
  "vscode-tool-count": [toolsOf(129), "the list has 129 tools", toolsOf(128)],
  "cursor-name": [
    { ...named("x".repeat(59)), name: "g" },
    "has 60 characters",
    { ...named("x".repeat(58)), name: "g" },
  ],
  "cursor-tool-count": [toolsOf(81), "the list has 81 tools", toolsOf(80)],
  "claude-code-name": [{ name: "s".repeat(121) }, "has 129 characters", { name: "s".repeat(120) }],
  "claude-code-draft": [
    one({ x: { type: "array", items: [text] } }, DRAFT_7),
    "inputSchema.properties.x has items",
    one({ x: { type: "array", items: text } }, DRAFT_7),
  ],
};

const offering = checked("--offer", "offer.json");
const offer = (content) => ({ "offer.json": JSON.stringify(content) });

test.each(LIST_RULES)("$name finds the server that breaks it, and not the one that keeps it", async (rule) => {
  const [breaks, said, keeps] = PAIRS[rule.name];
  const servers = { breaks: checked("--offer", "breaks.json"), keeps: checked("--offer", "keeps.json") };
  const files = { "breaks.json": JSON.stringify(breaks), "keeps.json": JSON.stringify(keeps) };
  const run = await checkRondo(undefined, { servers }, ["--host", rule.host], files);
  const isReported = rule.source.standing === "reported by users";
  expect(run.statusOf(rule.name)).toBe(isReported ? "passed" : "failed");
  const told = isReported ? run.stderr : run.stdout;
  for (const part of [said, rule.effect, rule.mend, rule.source.where]) expect(told).toContain(part);
  expect(told.split(`${rule.name}: ${rule.flaw}`)).toHaveLength(2);
  expect(told).toMatch(new RegExp(String.raw`breaks:?\s+${rule.name}: `));
  expect(run.statusOf("protocol")).toBe("passed");
});

test("the manual has a line for each rule and probe", () => {
  const manual = readFileSync(join(root, "docs/check.md"), "utf8");
  const names = [...LIST_RULES, ...RESULT_RULES, ...PROBES].map(({ name }) => name);
  expect(names.filter((name) => !manual.includes(`| \`${name}\``))).toEqual([]);
});

describe("the command line", () => {
  const words = ({ command, args }) => [command, ...args];

  test("a host's own rules apply only where it is asked for, by flag or by key", async () => {
    const files = offer(named("3d"));
    const plain = await check(words(offering), { files });
    expect([plain.code, plain.statusOf("tool-name"), plain.statusOf("gemini-name")]).toEqual([0, "passed", undefined]);
    const asked = await checkRondo(offering, { hosts: ["gemini"] }, ["--host", "vscode", "--host", "bedrock"], files);
    expect([asked.code, asked.failed]).toEqual([1, ["gemini-name", "gemini-keywords"]]);
    expect(["tool-name", "vscode-name", "bedrock-description"].map(asked.statusOf)).toEqual(many(3, () => "passed"));
  });

  test("every tool is named, however many break a rule", async () => {
    const tools = many(200, (index) => tool(`tool_${index}_x`, { list: { type: "array" } }));
    const run = await check([commandLine(offering), "--report", "otlp=r.otlp"], { files: offer({ tools }) });
    for (const file of [...Object.values(run.paths), join(run.cwd, "r.otlp")]) {
      const report = readFileSync(file, "utf8");
      expect(
        tools.filter(({ name }) => !report.includes(`tool ${name}`)),
        file,
      ).toEqual([]);
    }
  });

  test("Markdown, which has no room for every tool, still says how to mend a failure and a warning", async () => {
    const tools = many(200, (index) => ({ name: `a.${index}`, inputSchema: { type: "object" } }));
    const { stdout } = await refrain(["check", "--output", "markdown", commandLine(offering)], {
      files: offer({ tools }),
    });
    expect(stdout.match(/more characters\)\n +effect .*\n +source .*\n +hint /g)).toHaveLength(2);
  });

  test("--strict fails on a warning, and a rondo's strict does not", async () => {
    const files = offer(PAIRS["root-properties"][0]);
    const lenient = await checkRondo(offering, { strict: true }, [], files);
    expect([lenient.code, lenient.warned]).toEqual([0, ["root-properties"]]);
    expect((await checkRondo(offering, {}, ["--strict"], files)).failed).toEqual(["root-properties"]);
  });

  test("the size of the list is shown with the five largest tools, and gated", async () => {
    const tools = many(7, (index) => ({ ...tool(`t${index}`), description: "x".repeat(index * 10) }));
    const characters = JSON.stringify(tools).length;
    const tokens = Math.ceil(characters / 4);
    const gated = (most) => checkRondo(offering, {}, ["--max-list-tokens", String(most)], offer({ tools }));
    const run = await gated(tokens);
    expect([run.code, run.statusOf("list-tokens")]).toEqual([0, "passed"]);
    expect(run.json.tool_lists).toMatchObject([{ server: "checked", tools: 7, characters, tokens }]);
    expect(run.json.tool_lists[0].largest.map(({ name }) => name)).toEqual(["t6", "t5", "t4", "t3", "t2"]);
    expect((await gated(tokens - 1)).failed).toEqual(["list-tokens"]);
  });

  test("a rondo takes -e, and rondos on one server are checked once", async () => {
    const rondo = rondoOf(checked("--offer", "<<file>>"));
    const files = { "suite/a.rondo.yaml": rondo, "suite/b.rondo.yaml": rondo, ...offer(named("a.b")) };
    expect((await check(["suite", "-e", "file=offer.json"], { files })).failed).toEqual(["tool-name"]);
  });

  test.each([
    [["--host", "claude", "r.yaml"], 2, "--host must be common, openai-strict"],
    [["server", "--data", "db"], 2, "put -- before its command"],
    [["missing.rondo.yaml"], 2, "cannot read missing.rondo.yaml"],
    [["no-such-program"], 3, "command not found"],
  ])("check %j exits %d", async (args, code, said) => {
    expect(await check(args)).toMatchObject({ code, stderr: expect.stringContaining(said) });
  });
});

describe("a waiver", () => {
  const files = offer(named("a.b", "c d"));
  const waiving = (skip, server = offering) => checkRondo(server, { check: { skip } }, [], files);

  test("of a rule skips it, and that of a tool leaves the others to fail", async () => {
    const whole = await waiving({ "tool-name": "our host renames them" });
    expect([whole.code, whole.statusOf("tool-name")]).toEqual([0, "skipped"]);
    expect(whole.stdout).toContain("waived: our host renames them");
    const part = await waiving({ "tool-name c d": "old" });
    expect(part.failed).toEqual(["tool-name"]);
    expect(part.stdout).toContain("take, in a.b\n");
    expect((await waiving({ "tool-name c d": "old", "tool-name a.b": "old" })).code).toBe(0);
  });

  test("covers a probe too, and holds for a host that this run leaves out", async () => {
    const server = checked("--flaw", "pong", "--offer", "offer.json");
    const run = await waiving(
      { "tool-name": "old", ping: "old", "gemini-keywords": "old", "result-size a.b": "big" },
      server,
    );
    expect([run.code, run.statusOf("ping")]).toEqual([0, "skipped"]);
  });

  test("fails once it is stale", async () => {
    const stale = ["array-items", "tool-name gone", "ping", "origin", "gemini-name", "result-size gone"];
    const run = await waiving(Object.fromEntries(["tool-name", ...stale].map((key) => [key, "old"])));
    expect(run.failed).toEqual(stale.map((key) => `waiver of ${key}`));
  });

  test("needs a known rule and a reason", async () => {
    const [unknown, bare] = [await waiving({ "tool-names": "old" }), await waiving({ "tool-name": null })];
    expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('did you mean "tool-name"?') });
    expect(bare.code).toBe(2);
  });
});

describe("play", () => {
  const long = (length) => ({ content: [{ type: "text", text: "x".repeat(length) }] });
  const image = (mimeType) => ({ content: [{ type: "image", data: "AA==", mimeType }] });
  const raised = (name) => ({ ...tool(name), _meta: { "anthropic/maxResultSizeChars": 60_000 } });
  const results = {
    fits: long(50_000),
    big: long(50_001),
    data: { content: [], structuredContent: { text: "x".repeat(50_000) } },
    raised: long(60_000),
    beyond: long(60_001),
    png: image("image/png"),
    svg: image("image/svg+xml"),
  };
  const tools = Object.keys(results).map((name) => (["raised", "beyond"].includes(name) ? raised : tool)(name));
  async function warnings(top) {
    const rondo = rondoOf(
      offering,
      top,
      [...tools, ...tools].map(({ name }) => ({ tool: name })),
    );
    const run = await play(["r.yaml"], {
      files: { "r.yaml": rondo, ...offer({ tools: [...tools, tool("3.d")], results }) },
    });
    return [
      run.code,
      ...[...run.stderr.matchAll(/^warning: ([\w-]+): .*, in (.*)/gm)].map(([, ...both]) => both.join(" ")),
    ];
  }

  test("warns once of each rule and result, only under hosts, and not of what is waived", async () => {
    expect(await warnings({})).toEqual([0]);
    expect(await warnings({ hosts: ["common"] })).toEqual([
      0,
      "tool-name 3.d",
      "result-size big",
      "result-size data",
      "result-size beyond",
      "image-type svg",
    ]);
    const skip = { "gemini-keywords": "x", "tool-name 3.d": "x", "result-size": "x", "image-type svg": "x" };
    expect(await warnings({ hosts: "gemini", check: { skip } })).toEqual([0, "gemini-name 3.d"]);
  });

  test("fails on them in the rondo that init writes", async () => {
    const readOnly = { ...tool("a.b"), annotations: { readOnlyHint: true } };
    const { cwd } = await refrain(["init", "r.yaml", commandLine(offering)], {
      files: offer({ tools: [readOnly], results: { "a.b": long(1) } }),
    });
    expect(readFileSync(join(cwd, "r.yaml"), "utf8")).toMatch(/^hosts: \[common\]$/m);
    await Bun.write(join(cwd, "r.csv"), "run,tool,about,args,fails,expected\nyes,a.b,,{},false,x\n");
    const run = await play(["r.yaml"], { cwd });
    expect(run.cases.filter(({ status }) => status === "failed").map(({ name }) => name)).toEqual([
      expect.stringContaining("warning: tool-name"),
    ]);
  });
});

test("refrain serve passes its own check, with no warning", async () => {
  const params = ["array", "object", "string"].map((type) => ({ name: `an_${type}`, type }));
  const files = {
    [`v1.2 ${"x".repeat(70)}.rondo.yaml`]: rondoOf(checked(), { params }),
    "bare.rondo.yaml": rondoOf(checked()),
  };
  const run = await check(["--strict", "--host", "vscode", binary, "serve", "."], { files });
  expect([run.code, run.json.tool_lists[0].tools]).toEqual([0, 2]);
});
