import { describe, expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { play } from "../support/reports.ts";
import { playRondo, read, script } from "../support/rondos.ts";

const server = script(() => ({
  say: { run: ({ text }) => String(text) },
  encode: {
    run: ({ text }) =>
      [
        JSON.stringify(text),
        JSON.stringify(JSON.stringify(text)),
        encodeURIComponent(text),
        new URLSearchParams({ text }),
      ].join(" "),
  },
  crash: {
    run: ({ text }) => process.stderr.write(`died of ${text}\n`, () => process.exit(1)) && new Promise(() => {}),
  },
}));

const everything = (run) =>
  [run.stdout, run.stderr, ...Object.values(run.paths).map((path) => readFileSync(path, "utf8"))].join("\n");
const failing = (tool, text) =>
  `rondo: [{ name: with ${text}, tool: ${tool}, args: { text: "${text}" }, expect: { equals: other } }]`;

describe("secrets appear as *** in all that is written", () => {
  const secret = 'hunter2 "<&>/ö hunter2';

  test.each([
    ["a listed key", `secrets: [k]\n${failing("encode", "<<k>>")}`, { args: ["-e", `k=${secret}`] }],
    ["a listed column", `secrets: k\n${failing("encode", "<<k>>")}`, { table: `k\n"${secret.replace('"', '""')}"\n` }],
    ["a listed variable", `secrets: [env.K]\n${failing("encode", "<<env.K>>")}`, { env: { K: secret } }],
    [
      "a variable with a telling name",
      `keys: { k: <<env.MY_TOKEN>> }\n${failing("encode", "<<k>>")}`,
      { env: { MY_TOKEN: secret } },
    ],
    ["a server's last words", failing("crash", "<<env.DB_PASSWORD>>"), { env: { DB_PASSWORD: secret } }],
  ])("%s", async (_, rondo, { args = [], ...options }) => {
    const run = await playRondo(rondo, { server, ...options, args: [...args, "--trace"] });
    expect([run.code, run.calls[0].args.text]).toEqual([1, secret]);
    expect(everything(run)).not.toContain("hunter2");
    expect(run.stdout).toContain("***");
  });

  test("a capture that is listed", async () => {
    const rondo = `secrets: [got]\nrondo:\n  - { tool: encode, args: { text: a b }, echo: got, expect: { equals: x } }`;
    expect((await playRondo(rondo, { server })).cases[0].steps[0].actual).toBe("***");
  });

  test("another row's secret", async () => {
    const rondo = "secrets: [k]\nrondo: [{ tool: say, args: { text: <<k>> second-secret }, expect: { equals: x } }]";
    const run = await playRondo(rondo, { server, table: "k\nfirst-secret\nsecond-secret\n", args: ["--row", "1"] });
    expect(run.cases[0].steps[0].actual).toBe("*** ***");
  });

  test("before a long value is cut", async () => {
    const rondo = `rondo: [{ tool: say, args: { text: "<<pad>><<env.API_KEY>>" }, expect: { contains: other } }]`;
    const table = `pad\n${[990, 1990, 1995].map((length) => `${"x".repeat(length)}\n`).join("")}`;
    expect(everything(await playRondo(rondo, { server, table, env: { API_KEY: "hunter2-and-more" } }))).not.toContain(
      "hunt",
    );
  });

  test("in a dry run, an error's excerpt and a snapshot", async () => {
    const rondo = (more) =>
      `secrets: [k]\nkeys: { k: hunter2${more} }\nrondo: [{ tool: say, loop: [<<k>>], args: { text: <<item>><<j>> } }]`;
    expect(everything(await playRondo(rondo(", j: a"), { server, args: ["--dry-run"] }))).not.toContain("hunter2");
    expect(everything(await playRondo(rondo(", j: <<gone>>"), { server }))).not.toContain("hunter2");
    expect(read(await playRondo(rondo(", j: a"), { server, args: ["--update"] }), "t.rondo.yaml.snap")).toContain(
      '"say [***]": "<<secret k>>a"',
    );
  });
});

test("checks see the real value, and a short variable is not taken for a secret", async () => {
  const rondo =
    "rondo: [{ tool: say, args: { text: <<env.A_TOKEN>> <<env.B_TOKEN>> }, expect: { contains: [long-enough, '***'] } }]";
  const run = await playRondo(rondo, { server, env: { A_TOKEN: "long-enough", B_TOKEN: "short" } });
  expect(run.cases[0].steps[0].problems).toMatchObject([{ expected: "***", actual: "*** short" }]);
});

test("a misspelled secret is an error, since it would be printed", async () => {
  const run = await playRondo(`secrets: [tokn]\n${failing("say", "<<token>>")}`, { server, table: "token\nabc\n" });
  expect([run.code, run.json.errors[0].hint]).toEqual([2, 't.csv has a column "token"']);
});

test("hostile text in cells, names and outputs changes no report and never reaches the terminal raw", async () => {
  const texts = [
    "a # SKIP",
    "b # todo",
    "x\nok 9 - forged\nBail out!",
    "\u001b[2J\u001b]0;t\u0007\r\u0000",
    "\ud800",
    "]]></failure>",
    "{",
    "=1+1",
    "\u202e\u0085",
  ];
  const files = { "t.json": JSON.stringify(texts.map((text) => JSON.parse(`{"__proto__": ${JSON.stringify(text)}}`))) };
  const rondo = "rondo: [{ name: <<__proto__>>, tool: say, args: { text: <<__proto__>> }, expect: { equals: other } }]";
  const run = await playRondo(rondo, { server, files, args: ["--data", "t.json", "--trace"] });
  expect([run.code, run.statuses]).toEqual([1, texts.map(() => "failed")]);
  expect(run.cases.map((one) => Object.values(one.row)[0])).toEqual(texts);
  expect(run.calls.map((call) => call.args.text)).toEqual(texts);
  expect(run.stdout + run.stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
});

test("a secret that was quoted for a pattern is masked too", async () => {
  const rondo = "rondo: [{ tool: say, args: { text: a }, expect: { matches: <<env.A_TOKEN | regex>> } }]";
  expect((await playRondo(rondo, { server, env: { A_TOKEN: "sk-hunter2.x" } })).cases[0].steps[0].expected).toBe("***");
});

test("--rerun plays a row again whose secret has changed, though the report shows *** for both", async () => {
  const rondo = "secrets: [k]\nrondo: [{ tool: say, args: { text: <<k>> }, expect: { contains: right } }]";
  const first = await playRondo(rondo, { server, table: "k\nthe-right-one\n" });
  writeFileSync(join(first.cwd, "t.csv"), "k\nanother-one\n");
  const again = await play(["t.rondo.yaml", "--data", "t.csv", "--rerun", first.paths.tap], { cwd: first.cwd });
  expect([first.code, again.code]).toEqual([0, 1]);
});
