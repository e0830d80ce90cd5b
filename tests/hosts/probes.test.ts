import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { clientOf, SECRET, startIssuer } from "../auth/issuer.ts";
import { allText, KINDS, startShop } from "../auth/shop.ts";
import { folder } from "../support/folder.ts";
import { root } from "../support/refrain.ts";
import {
  checked,
  everything,
  filesystem,
  legacy,
  memory,
  modernOnly,
  serveHttp,
  startedOnPort,
} from "../support/servers.ts";
import { check, checkRondo } from "./support.ts";

const MODERN = "2026-07-28";
const flawed = (flaws, ...flags) => checked(...flags, ...flaws.flatMap((flaw) => ["--flaw", flaw]));
const WAYS = {
  stdio: (flaws) => flawed(flaws),
  http: (flaws) => startedOnPort(flawed(flaws)),
  "modern stdio": (flaws) => ({ ...flawed(flaws, "--modern"), protocol: MODERN }),
  "modern http": (flaws) => ({ ...startedOnPort(flawed(flaws, "--modern")), protocol: MODERN }),
};

const EVERYWHERE = ["stable-list", "unknown-method", "unknown-tool", "protocol", "bad-cursor", "not-json"];
const OVER_HTTP = ["origin", "protocol-version", "second-session"];

test.each([
  ["stdio", ["ping", "cancellation", "exit"]],
  ["http", ["ping", "cancellation", "notification", "session-id", ...OVER_HTTP]],
  ["modern stdio", ["cancellation", "exit"]],
  ["modern http", OVER_HTTP],
])("a sound server on %s passes the probes that apply, and none of its tools is called", async (way, own) => {
  const server = WAYS[way]([]);
  const run = await checkRondo({ ...server, args: [...server.args, "--log", "log"] }, {}, ["--strict"]);
  const passed = run.cases.filter(({ status }) => status === "passed").map(({ name }) => name.replace("check: ", ""));
  expect([run.code, run.stderr]).toEqual([0, ""]);
  expect(passed.slice(passed.indexOf("description-length") + 1).sort()).toEqual([...EVERYWHERE, ...own].sort());
  const calls = readFileSync(join(run.cwd, "log"), "utf8").match(/.*tools\/call.*/g);
  expect(calls.map((line) => JSON.parse(line).params.name)).toEqual(["refrain-no-such-tool"]);
});

test.each([
  ["stdio", ["no-ping", "any-method", "logs"], ["ping", "unknown-method", "protocol"], []],
  ["stdio", ["pong", "no-prompts"], ["ping", "protocol"], []],
  [
    "stdio",
    ["shuffles", "method-code", "any-tool", "any-cursor"],
    [],
    ["stable-list", "unknown-method", "unknown-tool", "bad-cursor"],
  ],
  ["stdio", ["method-kills", "cancel-kills"], ["unknown-method", "cancellation"], []],
  ["stdio", ["tool-kills", "cursor-kills", "text-kills"], ["unknown-tool", "bad-cursor"], ["not-json"]],
  ["modern stdio", ["any-method", "cancel-kills", "shuffles"], ["unknown-method", "cancellation"], ["stable-list"]],
  ["http", ["any-origin", "any-version", "odd-id"], ["origin", "protocol-version", "session-id"], []],
  ["http", ["origin-400", "one-session", "notification-200"], ["origin", "notification", "second-session"], []],
  ["http", ["text-kills"], [], ["not-json"]],
  ["modern http", ["any-origin", "version-code", "method-200"], ["origin", "protocol-version", "unknown-method"], []],
  ["modern http", ["method-code", "one-session"], ["unknown-method", "second-session"], []],
])("on %s, %j fails %j and warns of %j", async (way, flaws, failed, warned) => {
  const run = await checkRondo(WAYS[way](flaws));
  expect(run).toMatchObject({ failed, warned, code: failed.length > 0 ? 1 : 0 });
  const revision = way.startsWith("modern") ? MODERN : "2025-11-25";
  if (failed.length > 0) expect(run.stdout).toMatch(new RegExp(`specification/${revision}/\\S+ \\(MUST\\)`));
  if (flaws.some((flaw) => flaw.endsWith("kills"))) expect(run.stdout + run.stderr).toContain("dying of");
});

test("a request that gets no answer fails, and the other probes go on", async () => {
  const run = await checkRondo(flawed(["method-ignored"]), {}, ["--timeout", "3s"]);
  expect([run.failed, run.statusOf("exit")]).toEqual([["unknown-method"], "passed"]);
});

test("a server that outlives its input gets a warning", async () => {
  const run = await checkRondo({ ...flawed(["stays"]), stop_timeout: "100ms" });
  expect(run).toMatchObject({ code: 0, warned: ["exit"] });
});

test("a server that a probe ends for good fails, even where that probe is waived", async () => {
  await using server = await serveHttp(flawed(["method-kills"]));
  const run = await checkRondo({ url: server.url }, { check: { skip: { "unknown-method": "known", ping: "x" } } });
  expect([run.code, run.statusOf("unknown-method"), run.statusOf("unknown-tool")]).toEqual([1, "skipped", "errored"]);
});

describe("behind a login", () => {
  const outcomes = (run) => ["challenge", "issuer", "second-session"].map(run.statusOf);

  test.each(KINDS)("the official SDK's guard passes, on %s", async (kind) => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ kind, issuer });
    const run = await checkRondo({ ...shop.settings, auth: clientOf(issuer) });
    expect(outcomes(run)).toEqual(["passed", "passed", "passed"]);
    // The SDK checks the Host of a request, and leaves its Origin to the server's author.
    expect(run.failed).toEqual(["origin"]);
    for (const secret of [SECRET, ...issuer.tokens]) expect(allText(run)).not.toContain(secret);
  });

  test.each([403, 401])("a bare %d fails, and so does a slash too many in the issuer's name", async (status) => {
    await using issuer = await startIssuer();
    const before = (request, response, next) => (request.headers.authorization ? next() : response.sendStatus(status));
    await using shop = await startShop({ issuer, before, metadata: { authorization_servers: [`${issuer.url}/`] } });
    const run = await checkRondo({ ...shop.settings, auth: clientOf(issuer) });
    expect(outcomes(run)).toEqual(["failed", "failed", "passed"]);
    expect(run.stdout).toContain(`the issuer ${issuer.url}/, which calls itself ${issuer.url}\n`);
  });

  test("a server without OAuth only gets a warning", async () => {
    await using shop = await startShop({ tokens: { "a-fixed-token": "read" } });
    const run = await check([shop.url, "--header", "Authorization: Bearer a-fixed-token"]);
    expect(outcomes(run)).toEqual(["passed", undefined, "passed"]);
    expect(run.warned).toContain("challenge");
  });

  test("an issuer that only the server names is not asked", async () => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer, tokens: { "a-fixed-token": "read" } });
    const run = await check([shop.url, "--header", "Authorization: Bearer a-fixed-token"]);
    expect([...outcomes(run), issuer.requests]).toEqual(["passed", "skipped", "passed", []]);
  });
});

const python = process.env.REFRAIN_TEST_PYTHON;
const HABITS = ["unknown-tool", "bad-cursor"];

describe("a real server fails nothing", () => {
  test.each([
    ["server-everything", everything, HABITS],
    ["server-filesystem", filesystem(folder()), HABITS],
    ["server-memory", { ...memory, env: { MEMORY_FILE_PATH: join(folder(), "memory") } }, HABITS],
    ["the SDK 1.x", legacy, HABITS],
    ["the SDK 2.x", modernOnly, ["bad-cursor"]],
    ...(python
      ? [
          [
            "FastMCP",
            { command: python, args: [join(root, "tests/servers/fastmcp_server.py")] },
            ["unknown-method", ...HABITS],
          ],
        ]
      : []),
  ])("%s", async (_name, server, warned) => {
    expect(await checkRondo(server)).toMatchObject({ code: 0, warned });
  });
});
