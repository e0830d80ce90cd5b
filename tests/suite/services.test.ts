import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { refrain, start } from "../support/refrain.ts";
import { playRondo, script } from "../support/rondos.ts";
import { faulty, isRunning, serverLog } from "../support/servers.ts";

const BUN = JSON.stringify(process.execPath);

/** `store.mjs NAME PORT [quirk]` serves the workspace's seed.txt, and has a child of its own. */
const STORE = `
import { appendFileSync, readFileSync } from "node:fs";
const [name, port, quirk] = process.argv.slice(2);
const note = (what) => appendFileSync("events", name + " " + what + "\\n");
const child = Bun.spawn(["sleep", "600"], { stdout: "ignore", stderr: "ignore" });
appendFileSync("pids", process.pid + "\\n" + child.pid + "\\n");
process.on("SIGTERM", () => (note("stops"), process.exit(0)));
console.error("loading " + (process.env.STORE_PASSWORD ?? ""));
if (quirk === "fails") (console.error("FATAL: no such directory"), process.exit(7));
if (quirk !== "deaf") {
  Bun.serve({
    hostname: "127.0.0.1",
    port: Number(port),
    fetch({ url }) {
      if (url.endsWith("/die")) (console.error("PANIC: out of disk"), process.exit(9));
      return new Response(readFileSync(process.env.SEED));
    },
  });
  note("listens");
  console.log("\\x1b[32mready\\x1b[0m on " + port);
}`;

const SERVER = script(() => {
  const { appendFileSync } = require("node:fs");
  appendFileSync("events", "server starts\n");
  process.on("exit", () => appendFileSync("events", "server stops\n"));
  const get = (path) => fetch(`${process.env.STORE}/${path}`).then((response) => response.text());
  return {
    get: { run: () => get("") },
    where: { run: () => process.env.STORE },
    kill: { run: () => get("die").catch(() => new Promise(() => {})) },
    hang: { run: () => new Promise(() => {}) },
  };
});

const store = (name, ready, quirk = "") => `
  ${name}:
    command: ${BUN}
    args: [store.mjs, ${name}, <<services.${name}.port>>, "${quirk}"]
    env: { SEED: <<workspace>>/seed.txt, STORE_PASSWORD: hunter2hunter2 }
    ready: ${ready}`;
const BY_PORT = "{ port: <<services.db.port>> }";
const noting = (what) => `[sh, -c, "echo ${what} >> $0/events", <<rondo_dir>>]`;

const rondoWith = (services, steps = "[{ tool: get, expect: { equals: seeded } }]", top = "") => `${top}
workspace:
  files: { seed.txt: seeded }
  setup: [${noting("setup")}]
  teardown: [${noting("teardown")}]
services:${services}
server:
  command: ${BUN}
  args: [server.mjs]
  env: { STORE: "http://127.0.0.1:<<services.db.port>>" }
rondo: ${steps}
`;

const files = { "store.mjs": STORE, "server.mjs": SERVER };
const played = (rondo, options) => playRondo(rondo, { files, ...options });
const linesOf = ({ cwd }, file) =>
  existsSync(join(cwd, file)) ? readFileSync(join(cwd, file), "utf8").trim().split("\n") : [];
const leftRunning = (run) => linesOf(run, "pids").map(Number).filter(isRunning);

describe("a service", () => {
  test("starts after seeding and before the server, and stops last with its group", async () => {
    const byUrl = store("cache", '{ url: "http://127.0.0.1:<<services.cache.port>>/" }');
    const run = await played(rondoWith(store("db", BY_PORT) + byUrl + store("queue", "{ log: '/^ready on \\d+$/' }")));
    expect(run.statuses).toEqual(["passed"]);
    expect(linesOf(run, "events")).toEqual([
      ...["setup", "db listens", "cache listens", "queue listens", "server starts"],
      ...["server stops", "queue stops", "cache stops", "db stops", "teardown"],
    ]);
    expect(linesOf(run, "pids")).toHaveLength(6);
    expect(leftRunning(run)).toEqual([]);
  });

  test("is one for each row under isolate, each on a port of its own", async () => {
    const rondo = rondoWith(store("db", BY_PORT), "[{ tool: where, expect: { equals: <<n>> } }]", "isolate: row");
    const run = await played(rondo, { table: "n\n1\n2\n3", args: ["--jobs", "3"] });
    expect(new Set(run.cases.map(({ steps }) => steps[0].actual)).size).toBe(3);
    expect(leftRunning(run)).toEqual([]);
  });

  test("has a port that does not show in a snapshot", async () => {
    const first = await played(rondoWith(store("db", BY_PORT), "[{ tool: where }]"), { args: ["--update"] });
    expect((await refrain(["t.rondo.yaml", "--snapshot"], { cwd: first.cwd })).code).toBe(0);
  });

  test("that exits early is exit code 3 with its stderr, masked", async () => {
    const run = await played(rondoWith(store("db", BY_PORT, "fails")));
    expect(run.code).toBe(3);
    expect(run.stderr).toContain('the service "db" exited with code 7 before it was ready');
    expect(run.stderr).toMatch(/loading \*\*\*\n.*FATAL: no such directory/);
    expect(linesOf(run, "events")).toEqual(["setup", "teardown"]);
    expect(leftRunning(run)).toEqual([]);
  });

  test("that is never ready is exit code 3, and is stopped", async () => {
    const run = await played(rondoWith(store("db", "{ log: ready }", "deaf")), { args: ["--timeout", "1s"] });
    expect(run.code).toBe(3);
    expect(run.stderr).toContain('the service "db" did not log "ready" within 1s');
    expect(leftRunning(run)).toEqual([]);
  });

  test("that dies ends the run with exit code 3, whatever the step forgives", async () => {
    const steps = "[{ tool: get, expect: { equals: seeded } }, { tool: kill, ignore_errors: true }]";
    const run = await played(rondoWith(store("db", BY_PORT), steps));
    expect(run.code).toBe(3);
    expect(run.stderr).toContain('the service "db" exited with code 9 while it was needed');
    expect(run.stderr).toContain("PANIC: out of disk");
    expect(linesOf(run, "events").at(-1)).toBe("teardown");
  });

  test("is not mistaken for a program that already has its port", async () => {
    await using other = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("other") });
    const run = await played(rondoWith(store("db", `{ port: ${other.port} }`)));
    expect(run.code).toBe(3);
    expect(run.stderr).toContain(`was to listen on port ${other.port}, but something else already does`);
  });

  test.each(["SIGINT", "SIGTERM"])("is stopped, and the teardown run, on %s", async (signal) => {
    const rondo = rondoWith(store("db", BY_PORT), "[{ name: first, tool: get }, { tool: hang }]");
    const running = start(["t.rondo.yaml", "--output", "tap"], { files: { ...files, "t.rondo.yaml": rondo } });
    await running.stdout.until("first");
    running.child.kill(signal);
    const run = await running.finished;
    expect(run.code).toBeGreaterThan(128);
    expect(linesOf(run, "events").slice(-2)).toEqual(["db stops", "teardown"]);
    expect(leftRunning(run)).toEqual([]);
  });

  test("is not started by --dry-run, which shows its port as pending", async () => {
    const steps = "[{ tool: get, args: { port: <<services.db.port>> } }]";
    const run = await played(rondoWith(store("db", BY_PORT), steps), { args: ["--dry-run"] });
    expect(run.code).toBe(0);
    expect(run.stdout).toContain("<<services.db.port>>");
    expect(linesOf(run, "events")).toEqual([]);
  });

  test.each([
    [store("db", "{}"), "ready needs a port, a url or a log"],
    [store("db", "{ port: eighty }"), 'port must be a number up to 65535, not "eighty"'],
    [store("db", "{ port: <<services.bd.port>> }"), 'no key named "services.bd.port"'],
    ["\n  db: { args: [x] }", "a service needs a command"],
  ])("that is written wrongly is refused before anything starts: %#", async (services, message) => {
    const run = await played(rondoWith(services));
    expect({ code: run.code, events: linesOf(run, "events") }).toEqual({ code: 2, events: [] });
    expect(run.stderr).toContain(message);
  });
});

describe("workspace.teardown", () => {
  const rondo = (setup, teardown) =>
    `workspace: { setup: [${setup}], teardown: [${teardown}] }\nrondo: [{ tool: where, expect: { is_error: false } }]`;
  const server = script(() => ({ where: {} }));

  test("runs in the workspace, and so can stop a daemon of setup", async () => {
    const daemon = `
      const { pid } = Bun.spawn(["sleep", "600"], { detached: true, stdio: ["ignore", "ignore", "ignore"] });
      for (const file of ["pid", import.meta.dir + "/pids"]) await Bun.write(file, String(pid));
      process.exit(0);`;
    const commands = rondo(`[${BUN}, <<rondo_dir>>/daemon.mjs]`, '[sh, -c, "kill -9 $(cat pid)"]');
    const run = await playRondo(commands, { server, files: { "daemon.mjs": daemon } });
    expect({ code: run.code, daemons: linesOf(run, "pids").length }).toEqual({ code: 0, daemons: 1 });
    expect(leftRunning(run)).toEqual([]);
  });

  test("runs after a setup that failed", async () => {
    const run = await playRondo(rondo("[sh, -c, exit 1]", noting("teardown")), { server });
    expect({ code: run.code, events: linesOf(run, "events") }).toEqual({ code: 3, events: ["teardown"] });
  });

  test("goes on after a command that fails, which is exit code 3", async () => {
    const failing = '[sh, -c, "echo still mounted >&2; exit 4"]';
    const run = await playRondo(rondo(noting("setup"), `${failing}, ${noting("teardown")}`), { server });
    expect({ code: run.code, statuses: run.statuses }).toEqual({ code: 3, statuses: ["passed"] });
    expect(run.stderr).toMatch(/the workspace's teardown failed: .*code 4[\s\S]*still mounted/);
    expect(linesOf(run, "events")).toEqual(["setup", "teardown"]);
  });
});

describe("stop_timeout", () => {
  const STEP = "rondo: [{ tool: echo, args: { text: hi }, expect: { is_error: false } }]";

  test("lets a server finish a clean-up that outlasts its input", async () => {
    const server = script(() => {
      process.stdin.on("end", () => setTimeout(() => require("node:fs").writeFileSync("events", "saved"), 400));
      return { echo: {} };
    });
    const run = await playRondo(STEP, { server });
    expect({ events: linesOf(run, "events"), stderr: run.stderr }).toEqual({ events: ["saved"], stderr: "" });
  });

  test("of 0 does not wait for a clean-up", async () => {
    const server = script(() => {
      process.stdin.on("end", () => setTimeout(() => require("node:fs").writeFileSync("events", "saved"), 30_000));
      return { echo: {} };
    });
    const run = await playRondo(`server: { command: ${BUN}, args: [server.mjs], stop_timeout: 0 }\n${STEP}`, {
      server,
    });
    expect({ code: run.code, events: linesOf(run, "events"), stderr: run.stderr }).toEqual({
      code: 0,
      events: [],
      stderr: "",
    });
  });

  test("is waited out once, with a note, however many copies ignore it", async () => {
    const log = serverLog();
    const server = JSON.stringify(faulty("--stubborn", ...log.flags));
    const run = await playRondo(`server: ${server}\nisolate: row\n${STEP.replace("hi", "<<n>>")}`, {
      table: "n\n1\n2",
    });
    expect(run.stderr.match(/still running 2s after it was asked to exit/g)).toHaveLength(1);
    expect({ copies: log.pids().length, running: log.running() }).toEqual({ copies: 2, running: [] });
  });
});
