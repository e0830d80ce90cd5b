import { describe, expect, test } from "bun:test";
import { readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { SaxesParser } from "saxes";
import { Parser } from "tap-parser";
import { withoutCommands } from "../../src/base/system/streams/workflow-commands.ts";
import { folder } from "../support/folder.ts";
import { seeded } from "../support/property.ts";
import { binary, refrain } from "../support/refrain.ts";
import { SCRIPTED, SCRIPTED_WORDS, script } from "../support/rondos.ts";

const NAME = "::error::name ##[error]name";
const TEXT = "##[error]a\n  ::error::b\r::add-mask::c\n\u0085::warning file=x::d";

const env = { GITHUB_ACTIONS: "true", TEXT };
const files = {
  "server.mjs": script(() => ({
    say: {
      description: process.env.TEXT,
      run: () => process.stdout.write(`${process.env.TEXT}\n`) && process.env.TEXT,
    },
  })),
  "t.yaml": `${SCRIPTED}name: "${NAME}"\nrondo: [{ name: "${NAME}", tool: say, expect: { equals: other } }]`,
};

/** The lines that the runner would obey, other than Refrain's own annotations. */
const commandsIn = (log) =>
  log
    .split(/[\r\n]/)
    .filter((line) => !/^::(error|warning) (file=\/|title=Refrain)/.test(line))
    .filter((line) => /^[\s\u0085]*::[a-z-]+( .*)?::|##\[[a-z-]+( .*)?\]/i.test(line));

describe("under GitHub Actions, no name and no text of a server is a command", () => {
  test.each([
    ["t.yaml"],
    ["t.yaml", "--trace"],
    ["t.yaml", "--dry-run"],
    ["t.yaml", "--report", "junit=/dev/stdout", "--report", "json=/dev/stderr"],
    ...["json", "tap", "junit", "csv", "html"].map((format) => ["t.yaml", "--output", format]),
    ["hum", ...SCRIPTED_WORDS, "--", "say"],
    ["hum", ...SCRIPTED_WORDS, "--", "##[error]"],
    ["docs", ...SCRIPTED_WORDS],
  ])("case %#: %s", async (...words) => {
    // The shell gives it real pipes, which /dev/stdout can open.
    const shell = Bun.spawn(["sh", "-c", '"$@" 2>&1 | cat', "sh", binary, ...words], {
      cwd: folder(files),
      env: { ...process.env, ...env },
    });
    const log = await shell.stdout.text();
    expect(log).toContain("error");
    expect(commandsIn(log)).toEqual([]);
  });

  test("however the text is cut into writes", () => {
    const piece = fc.constantFrom("##[error]", "::error::", "::error a=b::", "#", ":", " ", "\n", "\r", "x");
    const property = fc.property(fc.array(piece), fc.integer({ min: 1, max: 12 }), (pieces, size) => {
      const writes = pieces.join("").match(new RegExp(`.{1,${size}}`, "gs")) ?? [];
      let log = "";
      const sink = withoutCommands({ write: (text) => (log += text), backlog: () => undefined, close: async () => {} });
      for (const text of writes) sink.write(text);
      expect(commandsIn(log)).toEqual([]);
    });
    fc.assert(property, seeded(200));
  });

  test("nor within an annotation", async () => {
    expect((await refrain(["t.yaml"], { files, env })).stderr).not.toContain("##[");
  });
});

describe("machine output under GitHub Actions", () => {
  const piped = async (format) => (await refrain(["t.yaml", "--output", format], { files, env })).stdout;

  test("keeps its values as JSON", async () => {
    expect(JSON.stringify(JSON.parse(await piped("json")))).toContain(JSON.stringify(NAME));
  });

  test("keeps its values as TAP", async () => {
    expect(JSON.stringify(Parser.parse(await piped("tap")))).toContain("##[error]a");
  });

  test("keeps its values as JUnit", async () => {
    const names = [];
    const parser = new SaxesParser();
    parser.on("opentag", ({ name, attributes }) => name === "testcase" && names.push(attributes.name));
    parser.write(await piped("junit")).close();
    expect(names).toEqual([NAME]);
  });

  test("keeps every byte when it is redirected to a file", async () => {
    const cwd = folder(files);
    const options = { cwd, env: { ...process.env, ...env }, stdout: Bun.file(join(cwd, "out")), stderr: null };
    await Bun.spawn([binary, "hum", ...SCRIPTED_WORDS, "--", "say"], options).exited;
    expect(readFileSync(join(cwd, "out"), "utf8")).toBe(`${TEXT}\n`);
  });
});

test("elsewhere, the text of a command is left alone", async () => {
  expect((await refrain(["hum", ...SCRIPTED_WORDS, "--", "say"], { files, env: { TEXT } })).stdout).toBe(`${TEXT}\n`);
});

test("an annotation names its file by an absolute path", async () => {
  const { stderr, cwd } = await refrain(["t.yaml"], { files, env });
  expect(stderr).toContain(`::error file=${realpathSync(cwd)}/t.yaml,line=3,`);
});
