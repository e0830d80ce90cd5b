import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { COMMANDS } from "../../src/cli/commands.ts";
import { helpOn } from "../../src/cli/manual/manual.ts";
import { ALL_FLAGS } from "../../src/cli/route.ts";
import { KEYS } from "../laws/interface.ts";
import { refrain, root } from "../support/refrain.ts";

const source = (file) => readFileSync(join(root, file), "utf8");
const pages = readdirSync(join(root, "docs")).flatMap((file) =>
  file.endsWith(".md") ? { topic: file.slice(0, -3), text: source(`docs/${file}`) } : [],
);
const topics = [...pages.map(({ topic }) => topic), "changelog", "schema"];
const shown = (word) => Bun.stripANSI(helpOn(word, COMMANDS));

test("help lists every topic with what it is about", async () => {
  const { code, stdout } = await refrain(["help"]);
  expect([code, stdout.match(/(?<=^ {2})[\w-]+(?= +\S)/gm).sort()]).toEqual([0, topics.toSorted()]);
  expect(stdout).not.toMatch(/.{101}/);
});

test("help schema is the editors' schema", async () => {
  expect(await refrain(["help", "schema"])).toMatchObject({ code: 0, stdout: source("docs/rondo.schema.json") });
});

describe.each([...pages, { topic: "changelog", text: source("CHANGELOG.md") }])(
  "the page $topic",
  ({ topic, text }) => {
    const page = shown(topic);
    const examples = [...text.matchAll(/^```.*\n([\s\S]*?)^```$/gm)].map(([, lines]) => lines);
    const prose = examples.reduce((rest, lines) => rest.replace(`---\n${lines}---`, ""), page);

    test("has its examples as they can be copied, under their files' names", () => {
      for (const lines of examples) expect(page).toContain(`---\n${lines}---`);
      for (const [, file] of text.matchAll(/^```\w+ title="(.+)"/gm)) expect(page).toContain(`--- ${file} ---`);
    });

    test("fits 100 columns, and loses no word", () => {
      expect(prose.split("\n").filter((line) => Bun.stringWidth(line) > 100)).toEqual([]);
      const said = text.replace(/^(?:```|!\[|<img ).*|\]\(.*?\)/gm, " ").match(/[a-z]{3,}/gi);
      expect(said.filter((word) => !page.includes(word))).toEqual([]);
    });

    test("points at topics, not at files", () => {
      expect(prose).not.toMatch(/(?<!https:\S*)\.md[#)]|\]\(\S+\)|```/);
      const named = prose.match(/(?<=\(refrain help )[\w-]+/g) ?? [];
      expect(named.filter((other) => !topics.includes(other))).toEqual([]);
    });
  },
);

test("every key, flag and command finds a page that names it", () => {
  const paths = KEYS.map((path) => path.replace(/^step\.|\*\./g, ""));
  const keys = paths.map((path) => path.split(".").at(-1));
  const flags = ALL_FLAGS.map(({ name }) => `--${name}`);
  expect(paths).toContain("expect.json");
  for (const word of new Set([...paths, ...keys, ...flags, ...Object.keys(COMMANDS)]).difference(new Set(topics))) {
    // The last paragraph only says where to look.
    const page = shown(word).split("\n\n").slice(0, -1).join("\n");
    expect(page.toLowerCase(), word).toContain(word.split(".").at(-1));
  }
}, 60_000);

test.each([
  ["grab", "Pick a part of the output"],
  ["--shard", "Shards"],
  ["-j", "Jobs"],
  ["jobs", "Jobs"],
  ["expect.json", "JSON"],
  ["expect.schema", "The schema check"],
  ["retry.delay", "Retries"],
  ["rescue", "Blocks"],
  ["--tags", "Tags"],
  ["hum", "hum"],
])("help %s finds the section %s", async (word, heading) => {
  const { code, stdout } = await refrain(["help", word]);
  expect([code, stdout]).toEqual([0, expect.stringContaining(`\n${heading}\n`)]);
  expect(stdout).toContain(`is under "${heading}" above`);
});

test("colour is for a terminal", async () => {
  expect((await refrain(["help", "changelog"])).stdout).not.toContain("\x1b");
  expect((await refrain(["help", "changelog"], { env: { FORCE_COLOR: "1" } })).stdout).toContain("\x1b[");
});

test.each([
  [["changlog"], 'did you mean "changelog"?'],
  [["--shrad"], 'did you mean "--shard"?'],
  [["max_duraton"], 'did you mean "max_duration"?'],
  [["expect.zebra"], "refrain help lists the topics"],
  [["("], "refrain help lists the topics"],
  [[""], "refrain help lists the topics"],
  [["expect."], "has no topic"],
  [["a", "b"], 'not also "b"'],
])("help %j is exit code 2", async (words, hint) => {
  expect(await refrain(["help", ...words])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(hint),
  });
});

test("neither a broken file of defaults nor a secret that is a common word spoils a page", async () => {
  const options = { files: { "refrain.config.yaml": "play: [" }, env: { API_TOKEN: "baselines" } };
  const { stdout } = await refrain(["help", "changelog"]);
  expect(stdout).toContain("baselines");
  expect(await refrain(["help", "changelog"], options)).toMatchObject({ code: 0, stdout, stderr: "" });
});

test.each([
  [["t.yaml"], "refrain help KEY explains each"],
  [["t.yaml", "--shard", "x"], "see refrain help --shard"],
  [["t.yaml", "-j"], "see refrain help --jobs"],
])("the error of %j points to the manual", async (args, hint) => {
  const files = { "t.yaml": "server: { command: x }\nrondo: [{ tool: a, zebra: b }]\n" };
  expect(await refrain(args, { files })).toMatchObject({ code: 2, stderr: expect.stringContaining(hint) });
});
