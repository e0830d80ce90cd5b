import { describe, expect, test } from "bun:test";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { LOGGING, logged, MIRROR, read } from "../support/rondos.ts";
import { filesystem } from "../support/servers.ts";

const SERVER = `server: { command: ${process.execPath}, args: [<<rondo_dir>>/server.mjs] }\n`;
const say = (text) => `{ tool: say, args: { text: ${text} } }`;

/** Plays `suite/t.rondo.yaml`, which extends `common.yaml` unless it says otherwise. */
async function extending(base, rondo, { files, args = [], command = "play", ...options } = {}) {
  const run = await play([command, "suite/t.rondo.yaml", ...args], {
    env: LOGGING,
    files: {
      "server.mjs": MIRROR,
      "common.yaml": /^servers?:/m.test(base) ? base : `${base}\n${SERVER}`,
      "suite/t.rondo.yaml": /^extends:/m.test(rondo) ? rondo : `extends: ../common.yaml\n${rondo}`,
      ...files,
    },
    ...options,
  });
  const { calls, starts } = logged(run);
  return { ...run, starts, calls, said: calls.map(({ args }) => args.text), error: run.json.errors[0] };
}

describe("a rondo that extends a base", () => {
  test("merges maps by key, and replaces other values", async () => {
    const run = await extending(
      "keys: { a: base, b: base, deep: { x: base, list: [1, 2] } }",
      `keys: { b: own, deep: { list: [3] } }\nserver: { args: [server.mjs, own] }\nrondo: [${say('"<<a>> <<b>> <<deep>>"')}]`,
    );
    expect(run.said).toEqual(['base own {"x":"base","list":[3]}']);
    expect(run.starts[0].argv).toEqual(["own"]);
  });

  test("plays its hooks inside those of its bases, and those of a base that is reached twice once", async () => {
    const hooks = (name) => `before: [${say(`${name} in`)}]\nafter: [${say(`${name} out`)}]\n`;
    const files = {
      "a.yaml": `extends: common.yaml\n${hooks("a")}`,
      "b.yaml": `extends: ./common.yaml\n${hooks("b")}`,
    };
    const rondo = `extends: [../a.yaml, ../b.yaml]\n${hooks("own")}rondo: [${say("row")}]`;
    const run = await extending(hooks("common"), rondo, { files });
    expect(run.said.join()).toBe("common in,a in,b in,own in,row,own out,b out,a out,common out");
  });

  test("takes the later of two bases", async () => {
    const rondo = `extends: [../common.yaml, ../later.yaml]\nrondo: [${say("<<k>>")}]`;
    const run = await extending("keys: { k: first }", rondo, { files: { "later.yaml": "keys: { k: second }" } });
    expect(run.said).toEqual(["second"]);
  });

  test("masks the secrets of both", async () => {
    const step = '{ tool: say, args: { text: "<<a>> <<b>>" }, expect: { equals: no } }';
    const run = await extending(
      "secrets: a\nkeys: { a: hunter2 }",
      `secrets: [b]\nkeys: { b: swordfish }\nrondo: [${step}]`,
    );
    expect(run.cases[0].steps[0].actual).toBe("*** ***");
  });

  test("keeps what a base tagged !literal as text", async () => {
    const run = await extending("keys: !literal { a: <<b>> }", `keys: { c: <<a>> }\nrondo: [${say("<<c>>")}]`);
    expect(run.said).toEqual(["<<b>>"]);
  });
});

describe("what belongs to the file that wrote it", () => {
  test("rondo_dir, in templates, expressions and motifs", async () => {
    const base = `keys: { home: <<rondo_dir>> }
before: [${say("!handlebars '{{rondo_dir}}'")}, { set: { dir: rondo_dir } }, ${say("<<dir>>")}, { motif: motifs/m.yaml }]`;
    const rondo = `rondo: [${say("<<home>>")}, ${say("<<rondo_dir>>")}, { motif: ../motifs/m.yaml }]`;
    const run = await extending(base, rondo, { files: { "motifs/m.yaml": `- ${say("<<rondo_dir>>")}` } });
    const [top, own] = [realpathSync(run.cwd), realpathSync(join(run.cwd, "suite"))];
    expect(run.said).toEqual([top, top, top, top, own, own]);
  });

  test("a folder to copy and a file to read, on server-filesystem", async () => {
    const base = `server: ${JSON.stringify(filesystem("<<workspace>>"))}\nworkspace: { copy: seed }\nkeys: { golden: seed/a.txt }`;
    const rondo = `workspace: { files: { b.txt: own } }
rondo:
  - { tool: read_text_file, args: { path: <<workspace>>/a.txt }, expect: { equals: <<golden | file>> } }
  - { tool: read_text_file, args: { path: <<workspace>>/b.txt }, expect: { equals: own } }`;
    const run = await extending(base, rondo, { files: { "seed/a.txt": "from the base" } });
    expect(run.cases.map(({ status }) => status)).toEqual(["passed", "passed"]);
  });

  test.each([
    ["an unknown key", "workspace:\n  cpoy: seed", "common.yaml:2:3"],
    ["a missing key", `\nbefore: [${say("<<gone>>")}]`, "common.yaml:2:37"],
    ["broken YAML", "keys: { a: b ]", "common.yaml:1:14"],
  ])("the position of %s", async (_, base, place) => {
    expect((await extending(base, `rondo: [${say("x")}]`)).error.place).toBe(place);
  });

  test("but the baselines of a base's hooks are the rondo's, and the base stays as it is", async () => {
    const base = `${SERVER}before: [${say("hello")}]\n`;
    const run = await extending(base, `rondo: [${say("x")}]`, { args: ["--update"] });
    expect(read(run, "common.yaml")).toBe(base);
    expect(read(run, "suite/t.rondo.yaml.snap")).toContain("hello");
  });
});

describe("is refused", () => {
  const STEPS = `rondo: [${say("x")}]`;

  test.each([
    ["steps", STEPS, "a base file cannot hold steps"],
    ["data", "data: t.csv", "a base file cannot hold data"],
    [
      "a cycle",
      "extends: suite/t.rondo.yaml",
      "extends forms a cycle: suite/t.rondo.yaml → common.yaml → suite/t.rondo.yaml",
    ],
    ["a missing base", "extends: gone.yaml", "cannot read gone.yaml: no such file or directory"],
    ["a hook that is no list", "before: x", 'before must be a list, not "x"'],
  ])("%s in a base", async (_, base, message) => {
    const { error } = await extending(base, `before: [${say("x")}]\n${STEPS}`);
    expect(error).toMatchObject({ message, place: expect.stringMatching(/^common.yaml:1:/) });
  });

  test("extends in a motif", async () => {
    const files = { "suite/m.yaml": `extends: ../common.yaml\n${STEPS}` };
    const run = await extending("", "rondo: [{ motif: m.yaml }]", { files });
    expect(run.error.message).toBe("extends has no effect in a motif");
  });

  test.each([
    ["the rondo, and only the base lists it", "secrets: [pin]", "keys: { pin: hunter2 ]"],
    ["the base, and only the rondo lists it", "keys: { pin: hunter2 ]", `secrets: [pin]\n${STEPS}`],
  ])("a mistake beside a secret, without showing it, where it is in %s", async (_, base, rondo) => {
    expect((await extending(base, rondo)).stderr).toContain("keys: { pin: *******");
  });
});

test("--rerun plays all again once the base has changed", async () => {
  const rondo = `rondo: [${say("<<k>>")}]`;
  const first = await extending("keys: { k: old }", rondo);
  const rerun = (base) => extending(base, rondo, { args: ["--rerun", first.paths.tap] });
  expect((await rerun("keys: { k: old }")).said).toEqual([]);
  expect((await rerun("keys: { k: new }")).said).toEqual(["new"]);
});

test.each(["common.yaml", "v.yaml"])("no report replaces %s", async (file) => {
  const files = { "common.yaml": SERVER, "v.yaml": "a: b", "t.yaml": `extends: common.yaml\nrondo: [${say("x")}]` };
  const run = await refrain(["t.yaml", "--vars", "v.yaml", "--report", `text=${file}`], { files });
  expect(run.stderr).toContain(`would overwrite ${file}`);
  expect(read(run, file)).toBe(files[file]);
});
