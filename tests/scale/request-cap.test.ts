import { expect, test } from "bun:test";
import { folder } from "../support/folder.ts";
import { binary, refrain } from "../support/refrain.ts";
import { EVERYTHING, read } from "../support/rondos.ts";

const CAP = "BUN_CONFIG_MAX_HTTP_REQUESTS";

/** Its tool answers nobody until this many calls wait for it. */
function barrierServer(callers) {
  const { promise: allHaveCome, resolve } = Promise.withResolvers();
  let calls = 0;
  const results = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "barrier", version: "1" },
    }),
    "tools/list": () => ({ tools: [{ name: "meet", inputSchema: { type: "object" } }] }),
    async "tools/call"() {
      if (++calls === callers) resolve();
      await allHaveCome;
      return { content: [{ type: "text", text: "met" }] };
    },
  };
  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      if (request.method !== "POST") return new Response(null, { status: 405 });
      const { id, method, params } = await request.json();
      if (id === undefined) return new Response(null, { status: 202 });
      return Response.json({ jsonrpc: "2.0", id, result: await results[method](params) });
    },
  });
}

const meeting = ({ url }, rows) => ({
  "t.rondo.yaml": `server: { url: "${url}" }\nrondo: [{ tool: meet, args: { n: <<n>> }, expect: { equals: met } }]`,
  "t.csv": `n\n${Array.from({ length: rows }, (_, index) => `${index}\n`).join("")}`,
});

test.each([
  ["play", ["--jobs", "300"]],
  ["load", ["--vus", "300", "--iterations", "300"]],
])("%s has more than 256 calls with the server at once", async (command, flags) => {
  await using server = barrierServer(300);
  const files = meeting(server, 300);
  const run = await refrain([command, "t.rondo.yaml", "--data", "t.csv", "--timeout", "30s", ...flags], { files });
  expect(run.stderr).not.toContain("warning");
  expect(run.code).toBe(0);
});

test("a cap that the user has set holds, with a warning only when requests wait", async () => {
  const warningsWith = async (cap) => {
    await using server = barrierServer(4);
    const options = { files: meeting(server, 40), env: { [CAP]: cap } };
    const run = await refrain(["t.rondo.yaml", "--data", "t.csv", "--jobs", "40"], options);
    expect(run.code).toBe(0);
    return run.stderr.match(/warning: .*/g);
  };
  expect(await warningsWith("4")).toEqual([
    "warning: only 4 HTTP requests are sent at once, and the wait of the others counts as the server's time",
  ]);
  expect(await warningsWith("50")).toBeNull();
});

test("the restart keeps standard input, and leaves no variable for a server or a setup command", async () => {
  const rondo = `${EVERYTHING}workspace: { setup: [[sh, -c, "env > <<rondo_dir>>/env.txt"]] }
rondo:
  - { tool: get-env, expect: { contains: <<word>>, not_contains: [${CAP}, REFRAIN_RESTARTED] } }
  - { tool: echo, args: { message: '<<env.${CAP} | default "unset">>' }, expect: { contains: unset } }`;
  const run = await refrain(["t.rondo.yaml", "--data", "-", "--jobs", "64"], {
    files: { "t.rondo.yaml": rondo },
    stdin: "word\npassed-along\n",
    env: { MARK: "passed-along" },
  });
  expect(run).toMatchObject({ code: 0 });
  expect(read(run, "env.txt")).toContain("MARK=passed-along");
  expect(read(run, "env.txt")).not.toMatch(new RegExp(`${CAP}|REFRAIN_RESTARTED`));
});

test("a table from <(command) is read with many jobs too, and the cap that stays is named", async () => {
  await using server = barrierServer(256);
  const script = `"$0" t.rondo.yaml --data <(cat t.csv) --jobs 300`;
  const child = Bun.spawn(["bash", "-c", script, binary], {
    cwd: folder(meeting(server, 300)),
    stdout: "ignore",
    stderr: "pipe",
  });
  expect(await child.stderr.text()).toContain(`set the variable ${CAP} to 65535`);
  expect(await child.exited).toBe(0);
});

test("the system's limit on open files is named as the cause", async () => {
  await using server = barrierServer(300);
  const script = `ulimit -n 64; "$0" t.rondo.yaml --data t.csv --jobs 300 --timeout 2s`;
  const child = Bun.spawn(["bash", "-c", script, binary], { cwd: folder(meeting(server, 300)), stderr: "ignore" });
  expect(await child.stdout.text()).toContain("was not sent, because Refrain has too many files open");
  expect(await child.exited).toBe(1);
});
