import { describe, expect, test } from "bun:test";
import { playRondo, script } from "../support/rondos.ts";
import { EVIDENCE, leaked, TOKEN } from "./support.ts";

const server = script(() => {
  const session = process.env.SESSION;
  const text = (said) => [{ type: "text", text: said }];
  let tries = 0;
  return {
    say: { run: ({ text }) => String(text) },
    login: { run: () => console.error(`issued ${session}`) ?? JSON.stringify({ session, access_token: session }) },
    prose: { run: () => `Welcome, your session is ${session}.` },
    noisy: { run: () => console.log(`debug ${session}`) ?? session },
    refuses: { run: () => ({ isError: true, content: text(`QuotaError: no room for ${session}`) }) },
    errs: { run: () => ({ error: { code: -32000, message: "no room", data: { session } } }) },
    dies: { run: () => new Promise(() => process.stderr.write(`issued ${session}\n`, () => process.exit(1))) },
    second: { run: () => JSON.stringify(tries++ === 0 ? { session, ready: false } : { session: "x", ready: true }) },
  };
});

const play = (steps, options = {}) =>
  playRondo(`secrets: sess\n${steps}`, { server, env: { SESSION: TOKEN }, args: EVIDENCE, ...options });
const FAILS = "{ tool: say, args: { text: a }, expect: { equals: b } }";

describe.each([
  ["without a table", {}],
  ["with a table", { table: "n\n1\n2\n", args: [...EVIDENCE, "--jobs", "2"] }],
])("the answer that brings a secret capture does not show %s", (_, options) => {
  test.each([
    ["its grab misses", "{ tool: login, grab: sesion, echo: sess }"],
    ["its pattern misses", "{ tool: prose, grab: { pattern: 'id (.+)' }, collect: sess }"],
    ["it cannot be parsed", "{ tool: prose, parse: embedded, echo: sess }"],
    ["its check fails", "{ tool: login, grab: session, echo: sess, expect: { equals: other } }"],
    ["an error was expected", "{ tool: login, grab: session, echo: sess, expect: { is_error: true } }"],
    ["it is an error", "{ tool: refuses, echo: sess }"],
    ["it is a JSON-RPC error", "{ tool: errs, echo: sess }"],
    ["the server dies", "{ tool: dies, echo: sess }"],
    ["it comes with stray output", "{ tool: noisy, echo: sess }"],
    [
      "it is tried again",
      "{ tool: second, grab: session, echo: sess, retry: { retries: 1, delay: 1ms, until: 'output.contains(\"true\")' } }",
    ],
    [
      "an earlier step fails on it",
      "{ tool: prose, expect: { equals: a } }, { tool: login, grab: session, echo: sess }",
    ],
    ["set takes it from another capture", "{ tool: noisy, echo: all }, { set: { sess: all } }"],
  ])("when %s", async (_, steps) => {
    const last = options.table ? FAILS.replace("text: a", "text: <<n>>") : FAILS;
    const run = await play(`rondo: [${steps}, ${last}]`, options);
    expect([run.code, leaked(run)]).toEqual([1, []]);
    expect(run.stdout + run.stderr).toContain("***");
  });
});

test("nor in before", async () => {
  const steps = "before: [{ tool: login, grab: sesion, echo: sess }]\nrondo: [{ tool: say, args: { text: <<n>> } }]";
  const run = await play(steps, { table: "n\n1\n" });
  expect(run.stdout + run.stderr).toContain("grab found nothing");
  expect(leaked(run)).toEqual([]);
});

test("a grab that misses names the fields, and an error keeps its words", async () => {
  const run = await play("rondo: [{ tool: login, grab: sesion, echo: sess }, { tool: refuses, echo: sess }]");
  expect(run.stdout).toMatch(/its fields are .*session/);
  expect(run.stdout).toContain("QuotaError: no room for ***");
});

test.each([
  ["its name", "{ tool: login, grab: session, echo: api_token }", "api_token"],
  ["the name of the field that is read", "{ tool: login, echo: got }", "got.access_token"],
])("a capture is secret by %s", async (_, login, key) => {
  const rondo = `rondo: [${login}, { tool: say, args: { text: <<${key}>> }, expect: { equals: b } }]`;
  const run = await playRondo(rondo, { server, env: { SESSION: TOKEN }, args: EVIDENCE });
  expect([run.calls[1].args.text, leaked(run)]).toEqual([TOKEN, []]);
});

test("a capture under a credential's name shows while it is shorter than eight characters", async () => {
  const run = await playRondo("rondo: [{ tool: say, args: { text: seven77 }, echo: secret, expect: { equals: b } }]", {
    server,
  });
  expect(run.cases[0].steps[0].actual).toBe("seven77");
});

test("fuzz hides the new secrets that the capturing tool hands out", async () => {
  const logins = script(() => ({
    login: { annotations: { readOnlyHint: true }, run: () => `id ${crypto.randomUUID()}-session` },
  }));
  const rondo = "rondo: [{ tool: login, grab: { pattern: 'id (.+)' }, echo: access_token }]";
  const run = await playRondo(rondo, { command: "fuzz", server: logins, args: ["--trace"] });
  expect(run.calls.length).toBeGreaterThan(1);
  expect(run.stderr.match(/"id \*\*\*"/g)).toHaveLength(run.calls.length);
});
