import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CommandLine } from "../../src/base/command-line.ts";
import { COVERAGE, coverage, MANIFEST } from "../../src/features/coverage/coverage.ts";
import { withFeatures } from "../../src/features/feature.ts";
import { runRondos } from "../../src/run/run-rondos.ts";
import { folder } from "../support/folder.ts";
import { faulty, isRunning, legacy, serverLog } from "../support/servers.ts";

function rondoFile(yaml, server = legacy) {
  return join(folder({ "t.rondo.yaml": `server: ${JSON.stringify(server)}\n${yaml}` }), "t.rondo.yaml");
}

async function run(options, { signal = new AbortController().signal, ...listener } = {}) {
  const events = [];
  const summary = await runRondos(options, signal, { onEvent: (event) => events.push(event), ...listener });
  return { summary, events, said: JSON.stringify([events, summary]) };
}

const ECHO = "keys: { word: hello }\nrondo: [{ tool: echo, args: { text: <<word>> }, expect: { equals: hello } }]";

test("a run tells its listener of the start, the suite, the server and each case", async () => {
  const { events, summary } = await run({ paths: [rondoFile(ECHO)] });
  expect(events.map(({ type }) => type)).toEqual(["start", "suite", "server", "case"]);
  expect(summary).toMatchObject({ exitCode: 0, counts: { passed: 1 } });
});

test("runs in one process, also at the same time, share neither verdict nor secrets", async () => {
  const overrides = new Map([["word", "swordfish"]]);
  const [secret, open, passing] = await Promise.all([
    run({ paths: [rondoFile(`secrets: [word]\n${ECHO}`)], overrides }),
    run({ paths: [rondoFile(ECHO)], overrides }),
    run({ paths: [rondoFile(ECHO)] }),
  ]);
  expect(secret.said).not.toContain("swordfish");
  expect(open.said).toContain("swordfish");
  expect(open.summary.exitCode).toBe(1);
  expect(passing.summary.exitCode).toBe(0);
});

test("a trace reaches the listener masked", async () => {
  const traced = [];
  await run({ paths: [rondoFile(`secrets: [word]\n${ECHO}`)] }, { onTrace: (_, message) => traced.push(message) });
  expect(traced.join()).toContain('"text":"***"');
  expect(traced.join()).not.toContain("hello");
});

test("bad input is a summary, not a rejection", async () => {
  const { events, summary } = await run({ paths: [rondoFile("rondo: [{ tol: echo }]")] });
  expect(events.map(({ type }) => type)).toEqual(["start"]);
  expect(summary).toMatchObject({ exitCode: 2, stopped: [{ message: 'a step has no key "tol"' }] });
});

test("an aborted signal ends the run as interrupted, and leaves no server", async () => {
  const log = serverLog();
  const controller = new AbortController();
  const paths = [
    rondoFile("rondo: [{ list_resources: true, ignore_errors: true }, { sleep: 1h }]", faulty(...log.flags)),
  ];
  const onEvent = ({ type }) => type === "case" && controller.abort();
  const { summary } = await run({ paths }, { signal: controller.signal, onEvent });
  expect(summary.exitCode).toBe(130);
  expect(log.pids()).toHaveLength(1);
  expect(log.pids().filter(isRunning)).toEqual([]);
});

test("a listener that throws fails the run", async () => {
  const onEvent = ({ type }) => {
    if (type === "case") throw new Error("no room");
  };
  expect((await run({ paths: [rondoFile(ECHO)] }, { onEvent })).summary.exitCode).toBe(3);
});

test("a run that starts aborted still replaces an earlier manifest with a failing one", async () => {
  const manifest = join(folder(), "manifest.json");
  const line = new CommandLine(
    [],
    undefined,
    new Map([
      [COVERAGE, [""]],
      [MANIFEST, [manifest]],
    ]),
  );
  await run(withFeatures({ paths: [rondoFile(ECHO)] }, line, [coverage]), { signal: AbortSignal.abort() });
  expect(existsSync(manifest)).toBe(true);
  expect(JSON.parse(readFileSync(manifest, "utf8")).problems).toEqual(["the run ended early"]);
});
