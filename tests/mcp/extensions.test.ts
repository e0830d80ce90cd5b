import { describe, expect, test } from "bun:test";
import { CACHED, mockServers, rpc } from "./mock-http.ts";
import { ERAS, MODERN } from "./puppet.ts";
import { playObject, problemOf, statuses, warnings } from "./rows.ts";

const UI = "io.modelcontextprotocol/ui";
const TASKS = "io.modelcontextprotocol/tasks";
const APPS = { mimeTypes: ["text/html;profile=mcp-app"] };
const rondo = [{ tool: "t" }];

/** The extensions of each request that has the client's capabilities. */
const declaredIn = (seen) =>
  seen
    .map(({ message }) => message?.params)
    .flatMap((params) => params?.capabilities ?? params?._meta?.["io.modelcontextprotocol/clientCapabilities"] ?? [])
    .map(({ extensions }) => extensions);

describe.each(ERAS)("in %s", (protocol) => {
  test("extensions are declared, also to the server of --server", async () => {
    await using servers = mockServers({ s: {} });
    const server = { protocol, extensions: { [UI]: APPS, "com.example/bare": null } };
    const run = await playObject({ server, rondo }, ["--server", servers.url("s"), "--strict"]);
    expect(run.code).toBe(0);
    const wanted = { [UI]: APPS, "com.example/bare": {} };
    expect(declaredIn(servers.seen.s)).toEqual(Array(protocol === MODERN ? 3 : 1).fill(wanted));
  });

  test.each([
    [{ mimeTypes: ["<<ui>>"] }, APPS.mimeTypes[0]],
    ["<<ui>>", JSON.stringify(APPS)],
    ["<<ui | optional>>", JSON.stringify(APPS)],
  ])("a blank cell leaves out the extension %j", async (settings, cell) => {
    await using servers = mockServers({ s: {} });
    const server = { url: servers.url("s"), protocol, extensions: { [UI]: settings } };
    const table = `n,ui\n1,"${cell.replaceAll('"', '""')}"\n2,`;
    expect(statuses(await playObject({ server, rondo }, [], { table }))).toEqual(["passed", "passed"]);
    const declared = declaredIn(servers.seen.s);
    expect([declared[0], declared.at(-1)]).toEqual([{ [UI]: APPS }, undefined]);
  });

  test("any list is read to its last page, and no other method is repeated", async () => {
    function respond({ id, method, params } = {}) {
      if (!/^(skills|jobs|resources)\//.test(method)) return undefined;
      const page = params.cursor
        ? { skills: [params.cursor, params.kept] }
        : { skills: ["first"], nextCursor: "second" };
      return Response.json(
        rpc({ id, result: { ...CACHED, ...page, ...(method === "jobs/list" && { nextCursor: "x" }) } }),
      );
    }
    await using servers = mockServers({ s: { respond } });
    const reading = (request, rule, more) => ({ request, params: { kept: "kept" }, expect: { rule }, ...more });
    const whole = 'output.skills == ["first", "second", "kept"] && !has(output.nextCursor)';
    const steps = [
      reading("skills/list", whole),
      reading("resources/directory/read", whole),
      reading("jobs/take", 'output.nextCursor == "second"', { allow_destructive: true }),
      reading("jobs/list", whole, { allow_destructive: true }),
    ];
    const run = await playObject({ server: { url: servers.url("s"), protocol }, rondo: steps }, ["--safe"]);
    expect([statuses(run), warnings(run)]).toEqual([["passed", "passed", "passed", "errored"], []]);
    expect(problemOf(run.cases[3]).message).toContain("repeated a cursor in jobs/list");
  });
});

test("the offer of tasks keeps the other extensions", async () => {
  await using servers = mockServers({ s: { capabilities: { tools: {}, extensions: { [TASKS]: {} } } } });
  await playObject({ server: { url: servers.url("s"), protocol: MODERN, extensions: { [UI]: APPS } }, rondo });
  expect(declaredIn(servers.seen.s).at(-1)).toEqual({ [UI]: APPS, [TASKS]: {} });
});

test.each([
  [{ ui: APPS }, '"ui" is not the name of an extension'],
  [{ [UI]: true }, `${UI} must be a map of settings`],
])("the extensions %j are refused", async (extensions, message) => {
  const run = await playObject({ server: { command: "none", extensions }, rondo });
  expect([run.code, run.json.errors[0].message]).toEqual([2, expect.stringContaining(message)]);
});
