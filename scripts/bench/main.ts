// Usage: npm run bench [-- speed | start | slow | schema | fill | http | apis | suite | files | job | memory | workbook | features [NAME…] | baselines | description | growth | reply | users]
import { cpus } from "node:os";
import { join, resolve } from "node:path";
import { formatDuration } from "../../src/base/duration.ts";
import { buildRefrain, compile } from "../compile.ts";
import { baselines, description, features } from "./features.ts";
import { growth } from "./growth.ts";
import {
  apiRondos,
  busyRondo,
  freshFileSuites,
  installPeer,
  listening,
  peerSuite,
  rondo,
  SERVER,
  serverYaml,
  smallSuites,
  table,
  WORK,
  workbookTable,
  write,
} from "./inputs.ts";
import { cpuTimeOf, type Job, peakOf, timeInTurn } from "./measure.ts";
import { reply } from "./reply.ts";
import { users } from "./users.ts";

const refrain = buildRefrain();
const echo = rondo("echo", "message: hello <<n>>");
const floorBinary = join(WORK, "floor");
compile("scripts/bench/floor.ts", floorBinary);

const floor = (calls: number): Job => ({ command: [floorBinary, String(calls), ...SERVER] });
const peer = (cases: number): Job => ({
  command: [installPeer(), "run", "--suite", peerSuite(cases), "--reuse-server"],
});
const play = (file: string, rows: number, ...flags: string[]): Job => ({
  command: [refrain, file, "--data", table(rows), "--output", "tap", ...flags],
});

function print(title: string, times: Record<string, number>, ratios: Record<string, number>): void {
  console.log(`\n${title}`);
  for (const [name, ms] of Object.entries(times)) console.log(`  ${name.padEnd(36)}${ms.toFixed(ms < 200 ? 1 : 0)} ms`);
  for (const [name, ratio] of Object.entries(ratios)) console.log(`  ${name.padEnd(36)}${ratio.toFixed(2)}`);
}

function speed(): void {
  const rows = 20_000;
  const serial = play(echo, rows);
  const earlier = process.env.REFRAIN_BASELINE;
  const times = timeInTurn(
    {
      floor: floor(rows),
      refrain: serial,
      ...(earlier && { baseline: { command: serial.command.with(0, resolve(earlier)) } }),
      "refrain --jobs 16": play(echo, rows, "--jobs", "16"),
      "mcp-assert": peer(rows),
    },
    7,
  );
  print("20,000 rows", times, {
    "refrain / floor": times.refrain / times.floor,
    ...(earlier && { "refrain / baseline": times.refrain / times.baseline }),
    "mcp-assert / refrain": times["mcp-assert"] / times.refrain,
    "mcp-assert / refrain --jobs 16": times["mcp-assert"] / times["refrain --jobs 16"],
  });
}

function start(): void {
  const times = timeInTurn({ floor: floor(1), refrain: play(echo, 1), "mcp-assert": peer(1) }, 61);
  print("1 row, start to exit", times, {
    "refrain / floor": times.refrain / times.floor,
    "refrain / mcp-assert": times.refrain / times["mcp-assert"],
  });
}

function slow(): void {
  const waiting = rondo("slow", "message: hello <<n>>, ms: 20");
  const times = timeInTurn({ serial: play(waiting, 1000), "--jobs 32": play(waiting, 1000, "--jobs", "32") }, 3);
  print("1,000 rows of a 20 ms tool", times, { "serial / --jobs 32": times.serial / times["--jobs 32"] });
}

function schema(): void {
  const cpuTime = (name: string, expect: string): number => {
    const step = `{ tool: echo, args: { message: '{"n": <<n>>, "name": "a<<n>>"}' }, expect: ${expect} }`;
    return cpuTimeOf(play(write(`${name}.rondo.yaml`, `${serverYaml}rondo: [${step}]\n`), 20_000), 5);
  };
  const plain = cpuTime("plain", "{ contains: a<<n>> }");
  const fields = {
    const: "n: { const: <<n>> }",
    maximum: "n: { maximum: <<n>> }",
    pattern: "name: { pattern: ^a<<n>>$ }",
  };
  const ratios = Object.entries(fields).map(([name, field]) => [
    `${name} / plain`,
    cpuTime(name, `{ schema: { required: [n], properties: { ${field} } } }`) / plain,
  ]);
  print("CPU time of 20,000 rows, each with another cell in its schema", { plain }, Object.fromEntries(ratios));
}

function fill(): void {
  const rows = 100_000;
  const says = rondo("fill", "message: hello <<n>>", "<<says>>");
  const tableOf = (cell: (n: number) => string): string =>
    `n,says\n${Array.from({ length: rows }, (_, n) => `${n},${cell(n)}\n`).join("")}`;
  const job = (file: string, ...flags: string[]): Job => ({
    command: [refrain, says, "--data", file, "--output", "tap", ...flags],
  });
  const times = timeInTurn(
    {
      played: job(
        write(
          "filled.csv",
          tableOf((n) => `hello ${n}`),
        ),
      ),
      "--fill": {
        ...job("blank.csv", "--fill", "says"),
        prepare: () =>
          write(
            "blank.csv",
            tableOf(() => ""),
          ),
      },
    },
    3,
  );
  print("100,000 rows, each with a blank cell", times, { "--fill / played": times["--fill"] / times.played });
}

async function http(): Promise<void> {
  const [rows, binary] = [5000, join(WORK, "fetch-floor")];
  compile("scripts/bench/fetch-floor.ts", binary);
  await using server = await listening("echo-http-server.mjs");
  const { url } = server;
  const times = timeInTurn(
    { fetch: { command: [binary, String(rows), url] }, refrain: play(echo, rows, "--server", url) },
    7,
  );
  print("5,000 rows over HTTP", times, { "refrain / fetch": times.refrain / times.fetch });
}

async function apis(): Promise<void> {
  const rows = 5000;
  await using api = await listening("bare-api.mjs");
  const { bare, faked } = apiRondos(api.url);
  const times = timeInTurn({ "node:http": play(bare, rows), apis: play(faked, rows) }, 7);
  print("5,000 rows against a fake API", times, { "apis / node:http": times.apis / times["node:http"] });
}

function suite(): void {
  const { rondos, peer } = smallSuites(20);
  const all = (...flags: string[]): Job => ({ command: [refrain, rondos, "--output", "tap", ...flags] });
  const reusing = timeInTurn(
    {
      "--reuse-server": all("--reuse-server"),
      "mcp-assert": { command: [installPeer(), "run", "--suite", peer, "--reuse-server"] },
    },
    21,
  );
  const apart = timeInTurn({ serial: all(), "--parallel 2": all("--parallel", "2") }, 3);
  print(
    "20 rondos on server-everything",
    { ...reusing, ...apart },
    {
      "--reuse-server / mcp-assert": reusing["--reuse-server"] / reusing["mcp-assert"],
      "serial / --parallel 2": apart.serial / apart["--parallel 2"],
    },
  );
}

function files(): void {
  const rows = 20;
  const { rondo, peer, fixture } = freshFileSuites(rows);
  const times = timeInTurn(
    {
      "isolate: files": play(rondo, rows),
      "mcp-assert": { command: [installPeer(), "run", "--suite", peer, "--fixture", fixture] },
    },
    5,
  );
  print("20 rows that each need fresh files, on server-filesystem", times, {
    "mcp-assert / isolate: files": times["mcp-assert"] / times["isolate: files"],
  });
}

function job(): void {
  const busy = (isolate: string): Job => play(busyRondo(isolate), 100, "--jobs", "2");
  const times = timeInTurn({ "one server": busy("none"), "isolate: job": busy("job") }, 5);
  print("100 rows of a tool that is bound by its processor, --jobs 2", times, {
    "one server / isolate: job": times["one server"] / times["isolate: job"],
  });
}

async function memory(): Promise<void> {
  const kinds: [string, string, number][] = [
    ["every row passes", echo, 0],
    ["every row fails", rondo("failing", "message: hello <<n>>", "bye <<n>>"), 1],
    ["an early row takes 3 s", rondo("stalling", "message: hello <<n>>, ms: <<ms>>"), 0],
  ];
  console.log("\n100,000 and 1,000,000 rows, --jobs 16, TAP and JUnit written");
  for (const [name, file, exitCode] of kinds) {
    const run = (rows: number): Job => ({
      ...play(file, rows, "--jobs", "16", "--report", "junit=report.xml"),
      exitCode,
    });
    const [small, large] = [await peakOf(run(1e5)), await peakOf(run(1e6))];
    const figures = [small, large].map(({ ms, megabytes }) => `${megabytes.toFixed(0)} MB in ${formatDuration(ms)}`);
    console.log(
      `  ${name.padEnd(36)}${figures.join(", ")}; peak ${(large.megabytes / small.megabytes).toFixed(2)} times`,
    );
  }
}

async function workbook(): Promise<void> {
  const flags = ["--output", "tap", "--jobs", "16", "--report", "junit=report.xml"];
  const { ms, megabytes } = await peakOf({ command: [refrain, echo, "--data", workbookTable(1e5), ...flags] });
  console.log(`\n100,000 rows of a workbook\n  ${megabytes.toFixed(0)} MB in ${formatDuration(ms)}`);
}

console.log(`${cpus().length} × ${cpus()[0]?.model}, ${process.platform}; medians`);
const wanted = process.argv.slice(2);
for (const [name, part] of Object.entries({
  speed,
  start,
  slow,
  schema,
  fill,
  http,
  apis,
  suite,
  files,
  job,
  memory,
  workbook,
  features,
  baselines,
  description,
  growth,
  reply,
  users,
}))
  if (wanted.length === 0 || wanted.includes(name)) await part(refrain);
