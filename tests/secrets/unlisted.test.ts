import { describe, expect, test } from "bun:test";
import { foundRows, fuzz, server as fuzzable, OUT, replay } from "../fuzz/support.ts";
import { refrain } from "../support/refrain.ts";
import { playRondo, read, SCRIPTED_WORDS, script } from "../support/rondos.ts";
import { EVIDENCE, leaked, TOKEN } from "./support.ts";

const server = script(() => ({
  say: { run: ({ text }) => String(text) },
  env: { description: process.env.CI_TOKEN, run: ({ name }) => process.env[name] },
  cut: { run: ({ text }) => `${text.slice(0, 11)}…\n${text.slice(9)}` },
}));
const failing = (tool, args) => `rondo: [{ tool: ${tool}, args: ${args}, expect: { equals: other } }]`;
const says = (text) => failing("say", `{ text: "${text}" }`);
const CALL = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"say","arguments":{"text":"a"}}}\n';
const actualOf = (run) => run.cases[0].steps[0].actual;

describe("a variable that the rondo does not name", () => {
  test.each([
    ["CI_TOKEN", TOKEN, "***"],
    ["AWS_SECRET", `/${TOKEN}`, "***"],
    ["DB", `postgres://ada:${TOKEN}@db`, "postgres://ada:***@db"],
    ["GITHUB_PAT", TOKEN, "***"],
    ["STRIPE_KEY", TOKEN, "***"],
    ["MCP_HEADERS", `{"Authorization":"Bearer ${TOKEN}"}`, '{"Authorization":"Bearer ***"}'],
    ["MCP_HEADERS", `X-Api-Key: ${TOKEN}`, "X-Api-Key: ***"],
    ["CACHE_KEY", "linux-node-modules-main"],
    ["COMMIT_TITLE", "Add Basic authentication"],
    ["POSTGRES_PASSWORD", "postgres"],
    ["CI_TOKEN", TOKEN.slice(0, 15)],
    ["APP_CREDENTIALS", "/no/such/folder/account.json"],
    ["BUILD_ID", TOKEN],
  ])("%s=%s", async (name, value, shown = value) => {
    const run = await playRondo(failing("env", `{ name: ${name} }`), { server, env: { [name]: value } });
    expect(actualOf(run)).toBe(shown);
  });

  test.each([
    ["play", "t.yaml", "--update"],
    ["load", "t.yaml", "--duration", "100ms"],
    ["fuzz", "t.yaml"],
    ["validate", "t.yaml"],
    ["lock", "t.yaml"],
    ["docs", ...SCRIPTED_WORDS],
    ["hum", ...SCRIPTED_WORDS, "--", "env", "name=CI_TOKEN"],
    ["init", "new.yaml", ...SCRIPTED_WORDS],
  ])("is masked by %s", async (command, ...words) => {
    const rondo = `server: { command: ${SCRIPTED_WORDS[0]}, args: [server.mjs] }
rondo: [{ tool: env, args: { name: CI_TOKEN } }]`;
    const files = { "t.yaml": rondo, "server.mjs": server };
    const run = await refrain([command, "--trace", ...words], { files, env: { CI_TOKEN: TOKEN } });
    expect(run.stderr).toContain('"description":"***"');
    expect(leaked(run, "**")).toEqual([]);
  });

  test("does not change the hash that shards must share", async () => {
    const play = (env) => playRondo(says("<<a>>"), { server, env, table: "a\nother\n" });
    const hashes = async (env) => (await play(env)).tap.text.match(/\b[\da-f]{14,16}\b/g);
    const plain = await hashes({});
    expect(plain.length).toBeGreaterThan(0);
    expect(await hashes({ CI_TOKEN: TOKEN })).toEqual(plain);
  });
});

describe("a variable that a command sets", () => {
  const line = `env PG_PASSWORD=postgres API_TOKEN=${TOKEN} ${SCRIPTED_WORDS.join(" ")}`;

  test("is masked, and the rest of the rerun command stays", async () => {
    const args = ["--server", line, ...EVIDENCE];
    const run = await playRondo(failing("env", "{ name: API_TOKEN }"), { server, args });
    expect(run.stdout).toContain(line.replace(TOKEN, "***"));
    expect(leaked(run)).toEqual([]);
  });

  test("is read from the environment by a new rondo", async () => {
    const run = await refrain(["init", "t.yaml", "--", ...line.split(" ")], { files: { "server.mjs": server } });
    expect(read(run, "t.yaml")).toContain("API_TOKEN=<<env.API_TOKEN>>");
    expect(run.stderr).toContain("set API_TOKEN");
  });
});

describe.each([
  [["--api-key", TOKEN]],
  [[`--access-token=${TOKEN}`]],
  [["--header", `Authorization: Bearer ${TOKEN}`]],
])("a credential in a command's words %j", (words) => {
  test("is masked in the rerun command", async () => {
    const args = ["--server", [...SCRIPTED_WORDS, ...words.map((word) => `'${word}'`)].join(" "), ...EVIDENCE];
    const run = await playRondo(says("a"), { server, args });
    expect([run.code, leaked(run)]).toEqual([1, []]);
  });

  test.each(["init", "record"])("is not written by %s", async (command) => {
    const run = await refrain([command, "t.yaml", "--", ...SCRIPTED_WORDS, ...words], {
      stdin: CALL,
      files: { "server.mjs": server },
    });
    expect(read(run, "t.yaml")).toContain("***");
    expect(run.stderr + read(run, "t.yaml")).toContain("<<env.NAME>>");
    expect(leaked(run, "**")).toEqual([]);
  });
});

describe("a value under a credential's name, or inside a secret", () => {
  const json = JSON.stringify({ user: "a", isOn: true, pass: TOKEN });
  const motif = { "m.yaml": says("<<password>>") };

  test.each([
    ["a column", says("<<API key>>"), { table: `API key\n${TOKEN}\n` }],
    ["an unused column", says("<<a>>"), { table: `a,db_password\n${TOKEN},${TOKEN}\n` }],
    ["a key", `keys: { client_secret: ${TOKEN} }\n${says("<<client_secret>>")}`],
    ["a field of a key", `keys: { db: { password: ${TOKEN} } }\n${says("<<db.password>>")}`],
    ["-e", says("<<accessToken>>"), { args: ["-e", `accessToken=${TOKEN}`] }],
    ["a motif's key", `rondo: [{ motif: m.yaml, with: { password: ${TOKEN} } }]`, { files: motif }],
    ["JSON in a listed key", `secrets: c\n${says("<<c.pass>>")}`, { args: ["-e", `c=${json}`] }],
    [
      "a listed map from --vars",
      `secrets: c\n${says("<<c.pass>>")}`,
      { args: ["--vars", "v.json"], files: { "v.json": `{"c":${json}}` } },
    ],
  ])("is masked in %s", async (_, rondo, { args = [], ...options } = {}) => {
    const run = await playRondo(rondo, { server, ...options, args: [...args, ...EVIDENCE] });
    expect([run.calls[0].args.text, actualOf(run)]).toEqual([TOKEN, "***"]);
    expect(leaked(run)).toEqual([]);
  });

  test("is masked where the server cuts it", async () => {
    const args = ["-e", `password=${TOKEN}`, ...EVIDENCE];
    const run = await playRondo(failing("cut", "{ text: <<password>> }"), { server, args });
    expect(actualOf(run)).toBe("***…\n***");
    expect(leaked(run)).toEqual([]);
  });

  test("garbles no short value, other name or ordinary word", async () => {
    const text = "a true seven77 next-page-1 password";
    const keys = `keys: { password: seven77, page_token: next-page-1, a_secret: password-17, c: ${json} }`;
    expect(actualOf(await playRondo(`secrets: c\n${keys}\n${says(text)}`, { server }))).toBe(text);
  });
});

test.each([
  [".mcp.json", `{"mcpServers":{"a":{"command":"x","env":{"K": ${TOKEN}}}}}`, "rondo: [{ tool: say }]", "column 47"],
  ["d.jsonl", `{"pw":${TOKEN}}`, "secrets: pw\ndata: d.jsonl", "column 7"],
  ["d.jsonl", `{"a":1,"password":"a ${TOKEN}",}`, "data: d.jsonl", "d.jsonl:1"],
  ["d.json", `[{"a":1,\n"api_key":${TOKEN}}]`, "data: d.json", "line 2, column 11"],
  ["d.csv", `a,password\n1,${TOKEN},3\n`, "data: d.csv", "d.csv:2"],
  ["d.csv", `a,password\n1,"${TOKEN}\n`, "data: d.csv", "d.csv:2"],
  ["v.yaml", `a: b\nc: "${TOKEN}\n`, "", "v.yaml"],
  ["v.yaml", `a: b\n${TOKEN}\n`, "", "v.yaml:2"],
  ["v.yaml", `a: *${TOKEN}\n`, "", "v.yaml:1"],
  ["t.yaml", `keys:\n  access_token: !${TOKEN}\n`, "", "t.yaml:2"],
  ["t.yaml", `keys: { password: "a ${TOKEN}" ]`, "", "t.yaml:1"],
  ["t.yaml", `server: { command: env, args: [API_TOKEN=${TOKEN}, x }`, "", "t.yaml:1"],
])("a mistake in %s is placed and not quoted, case %#", async (file, text, top, place) => {
  const rondo = top.startsWith("rondo") ? top : `server: { command: x }\n${top}\n${says("<<a>>")}`;
  const vars = file === "v.yaml" ? ["--vars", file] : [];
  const run = await refrain(["t.yaml", ...vars], { files: { "t.yaml": rondo, [file]: text } });
  expect([run.code, leaked(run)]).toEqual([2, []]);
  expect(run.stderr).toContain(place);
});

describe("a rondo that fuzz writes shows its bug without holding the secret", () => {
  const keyed = fuzzable(({ tool, refuse, bug }) => ({
    get: tool({ key: { type: "string" }, n: { type: "integer" } }, ({ key, n }) =>
      key === "Zq7hunter2Xw9pLm4Tv" ? "-".repeat(bug(true) ? n % 9 : 1) : refuse("wrong key"),
    ),
  }));

  test.each([
    ["env.API_TOKEN", "<<env_API_TOKEN>>", { env: { API_TOKEN: TOKEN } }, []],
    ["password", "<<password>>", { table: `password\n${TOKEN}\n` }, ["-e", `password=${TOKEN}`]],
  ])("from %s", async (name, placeholder, options, flags) => {
    const rondo = `rondo: [{ tool: get, args: { key: <<${name}>>, n: 1 } }]`;
    const run = await fuzz(rondo, { server: keyed, args: OUT, ...options });
    expect(foundRows(run).map(({ args }) => args.key)).toEqual([placeholder]);
    const again = await replay(run, options.env, ...flags);
    expect(again.cases[0].message).toContain("repeat");
    expect([...leaked(run, "found*"), ...leaked(again)]).toEqual([]);
    expect((await replay(run, { ...options.env, MENDED: "1" }, ...flags)).code).toBe(0);
  });
});
