import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { refrain } from "../support/refrain.ts";
import { playRondo, SCRIPTED_WORDS, script, serverBlock } from "../support/rondos.ts";

const printed = (run) =>
  [run.stdout, run.stderr, ...Object.values(run.paths ?? {}).map((path) => readFileSync(path, "utf8"))].join("\n");

const server = script(() => ({
  say: { run: ({ text }) => String(text) },
  log: { run: ({ text }) => process.stdout.write(`${text}\n`) && "logged" },
  // Ends with `text` on stderr, followed by so much that the kept tail starts `cut` characters into it.
  crash: {
    run: ({ text, cut }) => {
      const padding = " ".repeat(16 * 1024 - text.length + Number(cut));
      return new Promise(() => process.stderr.write(text + padding, () => process.exit(1)));
    },
  },
}));

describe("a secret of several lines", () => {
  const env = { K: "-----BEGIN-----\r\nhunter2-first\r\n  hunter2-second\nhunt" };

  test("is masked in the warnings about its lines", async () => {
    const rondo = "secrets: [env.K]\nrondo: [{ tool: log, args: { text: <<env.K>> } }]";
    const run = await playRondo(rondo, { server, env });
    expect(run.stderr).toContain("not an MCP message");
    expect(printed(run)).not.toMatch(/hunt|BEGIN/);
  });

  test("is masked in a diff", async () => {
    const step = { tool: "say", args: { text: "a\n<<env.K>>" }, expect: { equals: "b\n<<env.K>>\nc" } };
    const run = await playRondo(`secrets: [env.K]\nrondo: [${JSON.stringify(step)}]`, { server, env });
    expect(run.code).toBe(1);
    expect(printed(run)).not.toMatch(/hunt|BEGIN/);
  });
});

test.each([
  ["one line", "sk-0123456789-hunter2"],
  ["several lines", "sk-0123456789\nhunter2-second\nhunter2-third"],
])("the cut of a server's stderr shows no part of a secret of %s", async (_, secret) => {
  const rondo = "rondo: [{ tool: crash, args: { text: <<env.A_TOKEN>>, cut: 5 } }]";
  const run = await playRondo(rondo, { server, env: { A_TOKEN: secret } });
  expect(run.statuses).toEqual(["errored"]);
  expect(printed(run)).not.toMatch(/hunter2|6789/);
});

describe("a mistake in a rondo does not show a secret that is written in it", () => {
  const steps = "rondo: [{ tool: say, args: { text: <<pin>> } }]";

  test.each([
    ["an unclosed quote", 'keys:\n  pin: "hunter2'],
    ["a colon in the value", "keys:\n  pin: hunter2: b"],
    ["a missing colon", "keys:\n  a: b\n  pin hunter2\n  c: d"],
    ["a missing space", "keys:\n  a: b\n  pin:hunter2\n  c: d"],
    ["a missing colon that leaves valid YAML", "keys:\n  pin hunter2"],
    ["a value with a colon in it", "keys:\n  pin: hunter2: more"],
    ["a mistake beside a comment", "keys: { a: 1, a: 2 } # pin: hunter2"],
    ["a value that YAML takes for an anchor", "keys: { pin: &hunter2 , a: 1, a: 2 }"],
    ["a missing comma", 'keys: { a: "b" pin: hunter2 }'],
    ["a mistake further along the line", "keys: { pin: hunter2, a: [ }"],
    ["a key that appears twice", "keys: { pin: 'it''s hunter2', a: 1, a: 2 }"],
    ["a value that YAML takes for an alias", "keys:\n  pin: *hunter2"],
    ["a value that YAML takes for a tag", "keys:\n  pin: !hunter2"],
    ["a value that YAML takes for a block", "keys:\n  pin: |hunter2"],
    ["a bad escape on a later line", 'keys:\n  pin: "first\n    hunter2\\q"'],
    ["a mistake beside its anchor", "keys:\n  a: { b: &b hunter2, b: 1 }\n  pin: *b"],
    ["a mistake in an inline table", "data: [{ pin: hunter2, pin: hunter2b }]"],
    ["a mistake beside a parameter's default", "params: [{ name: pin, default: hunter2, defualt: 1 }]"],
    ["an unknown key beside an escaped value", 'keys: { pin: "hunter2\\x41", a: <<gone>> }\ncase: <<a>>'],
  ])("%s", async (_, text) => {
    const run = await playRondo(`${steps}\nsecrets: [pin]\n${text}\n`, { server });
    expect(run.code).toBe(2);
    expect(printed(run)).not.toContain("hunter2");
  });

  test.each(["secrets: pin", "secrets:\n- a\n# why\n- 'pin' # why", "secrets: [a,\n  pin]", "secrets: [a pin"])(
    "wherever %j lists it",
    async (list) => {
      const run = await refrain(["validate", "t.yaml"], { files: { "t.yaml": `keys: { pin: hunter2 ]\n${list}\n` } });
      expect(run.stderr).toContain("1 | keys: { pin: *******");
    },
  );

  test("the rest of the line stays, with its caret", async () => {
    const run = await playRondo(`secrets: [pin]\nkeys: { pin: hunter2, a: 1, a: 2 }\n${steps}`, { server });
    expect(run.stderr).toContain(`| keys: { pin: *******, a: 1, a: 2 }\n   | ${" ".repeat(28)}^`);
  });

  test.each([
    ["every value, if the file may hold secrets", "secrets: [pin]", "1 | keys: { a: ***, b: ***** ]"],
    ["no value, if the file holds no secrets", "name: plain", "1 | keys: { a: one, b: 'two' ]"],
  ])("YAML that does not parse hides %s", async (_, top, excerpt) => {
    const run = await refrain(["validate", "t.yaml"], { files: { "t.yaml": `keys: { a: one, b: 'two' ]\n${top}\n` } });
    expect(run.stderr).toContain(excerpt);
  });

  test("in a motif", async () => {
    const files = { "m.yaml": "keys: { pin: hunter2 ]" };
    const run = await playRondo("secrets: [pin]\nrondo: [{ motif: m.yaml }]", { server, files });
    expect(run.stderr).toContain("keys: { pin: *******");
  });
});

describe("a credential in a URL", () => {
  const refusing = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: ({ url }) => new Response(`no entry for ${[...new URL(url).searchParams.values()]}`, { status: 401 }),
  });
  refusing.unref();
  const { host } = refusing;
  const url = `http://${host}/mcp?v=1&api_key=hunter2%2Bmore`;
  const steps = "rondo: [{ tool: say }]";

  test.each([
    ["a query", url],
    ["a password", `http://ada:hunter2-more@${host}/mcp`],
    ["a short password", `http://ada:hunter2@${host}/mcp`],
    ["a password that breaks the URL", `http://ada:more/hunter2@${host}/mcp`],
    ["a token as the user", `http://hunter2-more@${host}/mcp`],
  ])("is masked as %s", async (_, address) => {
    const run = await playRondo(serverBlock({ url: address }) + steps, { args: ["--trace"] });
    expect(run.stderr).toContain(`${host}/mcp`);
    expect(printed(run)).not.toContain("hunter2");
  });

  test.each([
    ["hum", url, "--", "say"],
    ["docs", url],
    ["init", "new.yaml", url],
    ["lock", "t.yaml"],
    ["validate", "t.yaml"],
    ["load", "t.yaml"],
    ["play", "t.yaml", "--server", `${url}2`],
    ["play", "named.yaml"],
    ["play", "broken.yaml"],
    ["play", url],
    ["play", "t.yaml", "--server", `proxy '${url}2`],
    ["hum", "no-such-proxy", url, "--", "say"],
    ["hum", `${host}/mcp?token=hunter2`, "--", "say"],
    ["record", url, "proxy"],
  ])("is masked by %s, case %#", async (...words) => {
    const files = {
      "t.yaml": serverBlock({ url }) + steps,
      "named.yaml": `server: shop\n${steps}`,
      "broken.yaml": `server: { url: "${url}" ]`,
      ".mcp.json": JSON.stringify({ mcpServers: { shop: { url } } }),
    };
    const run = await refrain(words, { files });
    expect(run.stderr).toContain("***");
    expect(printed(run)).not.toContain("hunter2");
  });

  test.each([
    ["arguments", { args: ["server.mjs", "postgres://ada:hunter2-more@db/shop"] }],
    ["environment", { args: ["server.mjs"], env: { DB: "postgres://ada:hunter2-more@db/shop" } }],
  ])("is masked where a server has it in its %s", async (_, settings) => {
    const rondo = "rondo: [{ tool: say, args: { text: hunter2-more }, expect: { equals: other } }]";
    const run = await playRondo(serverBlock({ command: SCRIPTED_WORDS[0], ...settings }) + rondo, { server });
    expect(run.cases[0].steps[0].actual).toBe("***");
  });

  test.each([
    ["setup", "workspace: { setup: [[no-such-program, 'postgres://ada:hunter2-more@db/shop']] }"],
    ["teardown", "workspace: { teardown: [[no-such-program, 'postgres://ada:hunter2-more@db/shop']] }"],
    [
      "a service's ready",
      "services: { db: { command: sleep, args: [60], ready: { url: 'http://ada:hunter2-more@127.0.0.1:<<services.db.port>>' } } }",
    ],
  ])("is masked where %s fails with it", async (name, settings) => {
    const args = name.endsWith("ready") ? ["--timeout", "200ms"] : [];
    const run = await playRondo(`${settings}\nrondo: [{ tool: say }]`, { server, args });
    expect(printed(run)).toContain("//ada:***@");
    expect(printed(run)).not.toContain("hunter2");
  });

  test("is masked where the command for a token fails with it", async () => {
    using http = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("", { status: 401 }) });
    const auth = { command: ["no-such-program", "https://ada:hunter2-more@vault/token"] };
    const run = await playRondo(`${serverBlock({ url: http.url.href, auth })}rondo: [{ tool: say }]`, { server });
    expect(printed(run)).toContain("//ada:***@");
    expect(printed(run)).not.toContain("hunter2");
  });

  test("is masked in the rerun command", async () => {
    const args = ["--server", `${SCRIPTED_WORDS.join(" ")} ${url}`];
    const run = await playRondo("rondo: [{ tool: say, expect: { equals: other } }]", { server, args });
    expect(run.stdout).toContain("api_key=***");
  });

  test("is left out of a new rondo, with a warning", async () => {
    const run = await refrain(["init", "t.yaml", "--", ...SCRIPTED_WORDS, url], { files: { "server.mjs": server } });
    expect(run.stderr).toContain("<<env.NAME>>");
    expect(readFileSync(`${run.cwd}/t.yaml`, "utf8")).toContain("api_key=***");
  });

  test("does not blot out a word that is also the user's name", async () => {
    const settings = { command: SCRIPTED_WORDS[0], args: ["server.mjs", "postgres://postgres:postgres@db"] };
    const rondo = "rondo: [{ tool: say, args: { text: postgres }, expect: { equals: other } }]";
    const run = await playRondo(serverBlock(settings) + rondo, { server });
    expect(run.cases[0].steps[0].actual).toBe("postgres");
  });
});
