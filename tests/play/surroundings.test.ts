import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { folder } from "../support/folder.ts";
import { binary, refrain, start } from "../support/refrain.ts";
import { allReports, readJunit, readTap } from "../support/reports.ts";
import { LOGGING, logged, MIRROR, playRondo, read, SCRIPTED, script } from "../support/rondos.ts";
import { isRunning } from "../support/servers.ts";

const server = script(() => ({ say: { run: ({ text }) => String(text) }, hang: { run: () => new Promise(() => {}) } }));
const SAY = `${SCRIPTED}rondo: [{ tool: say, args: { text: <<n>> } }]`;
const manyRows = `n\n${Array.from({ length: 3000 }, (_, index) => `${index}\n`).join("")}`;

function startHanging(always) {
  const rondo = `${SCRIPTED}workspace: { files: { a: b } }
after: [{ tool: say, args: { text: after } }]
rondo: [{ block: [{ tool: <<tool>>, args: { text: <<tool>> } }], always: [{ tool: ${always}, when: tool == "hang", args: { text: tidy } }] }]`;
  const [reports, temp] = [allReports(), folder()];
  const files = { "server.mjs": server, "t.rondo.yaml": rondo, "t.csv": "tool\nsay\nhang\nsay\n" };
  const run = start(["t.rondo.yaml", "--data", "t.csv", "--trace", ...reports.flags], {
    files,
    env: { ...LOGGING, TMPDIR: temp },
  });
  return { run, reports, temp };
}

describe("signals", () => {
  test.each([
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ])("%s leaves failing reports with the finished rows, after always and after", async (signal, code) => {
    const { run, reports, temp } = startHanging("say");
    await run.stderr.until('"text":"hang"');
    run.child.kill(signal);
    expect((await run.finished).code).toBe(code);
    expect(reports.read(code).cases.map((one) => one.status)).toEqual(["passed"]);
    const { calls, starts } = logged(run);
    expect(calls.map((call) => call.args.text)).toEqual(["say", "hang", "tidy", "after"]);
    expect([isRunning(starts[0].started), readdirSync(temp)]).toEqual([false, []]);
  });

  test("a second signal exits at once, and still leaves nothing behind", async () => {
    const { run, reports, temp } = startHanging("hang");
    await run.stderr.until('"text":"hang"');
    run.child.kill("SIGINT");
    await run.stderr.until('"text":"tidy"');
    run.child.kill("SIGINT");
    expect((await run.finished).code).toBe(130);
    expect([readdirSync(temp), readdirSync(join(reports.paths.tap, ".."))]).toEqual([[], []]);
  });
});

describe("pipes", () => {
  const files = { "server.mjs": server, "t.rondo.yaml": SAY, "t.csv": manyRows };
  const shell = (line, cwd = folder(files)) => ({ cwd, ...Bun.spawnSync(["bash", "-c", line, binary], { cwd }) });

  test.each(["tap", "junit"])("a reader that takes one byte at a time gets the whole %s report", (format) => {
    const { stdout } = shell(`"$0" t.rondo.yaml --data t.csv --output ${format} | dd bs=1 status=none`);
    expect((format === "tap" ? readTap(`${stdout}`).points : readJunit(`${stdout}`).cases).length).toBe(3000);
  });

  test("| head ends the run quietly, and not as a pass", () => {
    const run = shell(
      'set -o pipefail; "$0" t.rondo.yaml --data t.csv --matrix m=1,2,3,4,5 --output tap --report json=r.json | head -n 1',
    );
    expect([run.exitCode, `${run.stdout}`, `${run.stderr}`]).toEqual([3, "TAP version 13\n", ""]);
    expect(JSON.parse(read(run, "r.json"))).toMatchObject({ ok: false, exit_code: 3 });
  });

  test.if(existsSync("/dev/full"))("a full disk under stdout is exit 3, and no file says otherwise", () => {
    for (const format of ["text", "junit"]) {
      const run = shell(`"$0" t.rondo.yaml --data t.csv --row 1 --output ${format} --report json=r.json > /dev/full`);
      expect([run.exitCode, existsSync(join(run.cwd, "r.json")) && JSON.parse(read(run, "r.json")).ok]).toEqual([
        3,
        false,
      ]);
      expect(`${run.stderr}`).toContain("no space left on device");
    }
  });
});

describe("report files", () => {
  const options = { server: MIRROR, table: "n\n1\n" };

  test.each([
    ["a path that cannot be written", "t.csv/report.xml", "cannot write t.csv/report.xml"],
    ["a folder", ".", "it is a folder"],
    ...(existsSync("/dev/full") ? [["a full disk", "/dev/full", "no space left on device"]] : []),
  ])("%s is exit 3, and the other reports say so", async (_, path, message) => {
    const run = await playRondo(SAY, { ...options, args: ["--report", `junit=${path}`] });
    expect(run.code).toBe(3);
    expect(run.json.errors[0].message).toContain(message);
  });

  test("a folder is made for them, and an earlier run's file never stands in", async () => {
    const args = ["t.rondo.yaml", "-e", "n=1", "--report", "tap=new/r.tap"];
    const first = await refrain(args, { files: { "server.mjs": MIRROR, "t.rondo.yaml": SAY } });
    expect(readTap(read(first, "new/r.tap")).ok).toBe(true);
    await refrain([...args, "--no-such-flag"], { cwd: first.cwd });
    expect(readTap(read(first, "new/r.tap")).bailout).toContain("--no-such-flag");
  });

  test.each([
    ["named by --data", SAY, ["--data", "own.csv"]],
    ["named in the rondo", `data: own.csv\n${SAY}`, []],
  ])("are never written over a table %s", async (_, rondo, args) => {
    const run = await playRondo(rondo, {
      server: MIRROR,
      files: { "own.csv": "n\n1\n" },
      args: [...args, "--report", "csv=./own.csv"],
    });
    expect([run.code, read(run, "own.csv"), run.starts]).toEqual([2, "n\n1\n", []]);
  });
});

describe("the terminal", () => {
  async function onTerminal(args, env) {
    let screen = "";
    const cwd = folder({
      "server.mjs": server,
      "t.rondo.yaml": `${SCRIPTED}rondo: [{ tool: <<tool>>, args: { text: x } }]`,
    });
    const closed = Promise.withResolvers();
    const child = Bun.spawn([binary, "t.rondo.yaml", ...args], {
      cwd,
      env: { PATH: process.env.PATH, TERM: "xterm", ...env },
      terminal: {
        data(_, bytes) {
          screen += Buffer.from(bytes);
          if (screen.includes(" left") && !child.killed) child.kill("SIGINT");
          if (/PASS|STOPPED/.test(screen)) closed.resolve();
        },
      },
    });
    await Promise.all([child.exited, closed.promise]);
    child.terminal.close();
    return screen;
  }

  test("gets colour, and a bar with the time left", async () => {
    const screen = await onTerminal(["--matrix", "tool=say,hang"]);
    expect(screen).toContain("\u001b[32m✓");
    expect(screen).toMatch(/━.* 1 of 2 rows, \d+s left/);
  });

  test("gets plain lines under NO_COLOR", async () => {
    const screen = await onTerminal(["--matrix", "tool=say"], { NO_COLOR: "1" });
    expect(screen).toContain("✓ row 1");
    expect(screen).not.toContain("\u001b");
  });
});

test("under GitHub Actions a failure is also an annotation on the table's line", async () => {
  const rondo = "rondo: [{ tool: say, args: { text: <<n>> }, expect: { equals: 1 } }]";
  const run = await playRondo(rondo, { server, table: 'n\n1\n"5%,\n::warning::x"\n', env: { GITHUB_ACTIONS: "true" } });
  const commands = `${run.stdout}${run.stderr}`.split("\n").filter((line) => line.trimStart().startsWith("::"));
  expect(commands).toEqual([
    expect.stringMatching(/^::error file=\/.+\/t\.csv,line=3,title=row 2%3A n=5%25%2C.*::say .*%0A/),
  ]);
  expect(run.stderr).toContain(commands[0]);
});
