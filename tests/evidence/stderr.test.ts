import { describe, expect, test } from "bun:test";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { playRondo, SCRIPTED_WORDS, script } from "../support/rondos.ts";

const server = script(() => {
  const log = (text) => process.stderr.write(text);
  const failed = { isError: true, content: [{ type: "text", text: "internal error" }] };
  const waiting = [];
  return {
    pass: { run: ({ n }) => log(`routine ${n}\n`) && "fine" },
    fail: { run: ({ n }) => log(`Traceback ${n}\r\n  in handler\n`) && failed },
    late: { run: ({ n }) => setImmediate(() => log(`late ${n}\n`)) && failed },
    wrong: { run: ({ n }) => log(`guessing ${n}\n`) && "other" },
    silent: { run: () => failed },
    long: { run: () => log(Array.from({ length: 500 }, (_, line) => `line ${line}\n`).join("")) && failed },
    die: { run: () => process.exit(1) },
    cut: { run: ({ n }) => log(`the key is ${n.slice(0, 9)}`) && failed },
    // Answers once two calls are under way.
    pair: {
      run: ({ n }) =>
        new Promise((resolve) => {
          log(`working on ${n}\n`);
          if (waiting.push(resolve) === 2) for (const answer of waiting) answer(failed);
        }),
    },
  };
});
const RONDO = 'rondo:\n  - { tool: <<tool>>, args: { n: "<<n>>" }, expect: { equals: fine } }\n';
const tableOf = (tools) => `tool,n\n${tools.map((tool, index) => `${tool},${index + 1}\n`).join("")}`;
const stderrOf = ({ steps }) => steps[0].problems?.[0].stderr;

describe("a failed call", async () => {
  const tools = ["pass", "late", "pass", "fail", "wrong", "silent", "long", "die"];
  const run = await playRondo(RONDO, { server, table: tableOf(tools) });
  const shown = Object.fromEntries(run.cases.map((one) => [one.row.tool, stderrOf(one)]));

  test("shows its own stderr, and not its neighbours'", () => {
    expect(shown).toMatchObject({ fail: "Traceback 4\n  in handler", wrong: "guessing 5", silent: undefined });
  });

  test("shows a traceback that follows the reply", () => expect(shown.late).toBe("late 2"));

  test("shows both ends of a long one", () => {
    expect(shown.long).toMatch(/^line 0\n(line \d\n){9}…\nline 480\n.*line 499$/s);
  });

  test("says so where a crash left only earlier lines", () => {
    expect(shown.die).toMatch(/^\(nothing during this call; before it:\)\nroutine 1\n/);
  });

  test("has it in every format, and after refrain report", async () => {
    const again = await play(["report", run.paths.tap]);
    for (const { stdout, tap, junit, csv, html } of [run, again]) {
      const texts = [stdout, tap.points[3].diag.stderr, junit.cases[3].body, csv.column("stderr")[3], html.text];
      for (const text of texts) expect(text).toContain("Traceback 4");
    }
  });
});

test("each of many failures has its own lines, also once the waits have stopped", async () => {
  const tools = Array.from({ length: 400 }, (_, index) => (index % 2 ? "fail" : "pass"));
  const { cases } = await playRondo(RONDO, { server, table: tableOf(tools) });
  const own = ({ row }) => (row.tool === "fail" ? `Traceback ${row.n}\n  in handler` : undefined);
  expect(cases.map(stderrOf)).toEqual(cases.map(own));
});

test("calls that overlap say that they share their stderr", async () => {
  const { cases } = await playRondo(RONDO, { server, table: tableOf(["pair", "pair"]), args: ["--jobs", "2"] });
  for (const one of cases) expect(stderrOf(one)).toMatch(/^\(shared with 1 other call under way.*working on 2$/s);
});

test("half a secret at the end of stderr is masked", async () => {
  const { cases } = await playRondo(`secrets: [n]\n${RONDO}`, { server, table: "tool,n\ncut,open-sesame-1234\n" });
  expect(stderrOf(cases[0])).toBe("the key is ***");
});

test("hum shows it too", async () => {
  const run = await refrain(["hum", ...SCRIPTED_WORDS, "--", "fail", "n=7"], { files: { "server.mjs": server } });
  expect([run.code, run.stderr]).toEqual([1, expect.stringMatching(/stderr +Traceback 7/)]);
});

test("a failed start shows the beginning of a flood as well as its end", async () => {
  const flood = "echo 'error: no config'; seq 200000; echo 'giving up'; exit 1";
  const { code, json } = await playRondo(
    `server: { command: sh, args: [-c, "exec >&2; ${flood}"] }\nrondo:\n  - tool: a\n`,
  );
  expect([code, json.errors[0].stderr]).toEqual([
    3,
    expect.stringMatching(/^error: no config\n1\n.*\n…\n.*\n200000\ngiving up$/s),
  ]);
});

describe("a service's output", () => {
  const service = `Bun.serve({ hostname: "127.0.0.1", port: process.argv[2], fetch({ url }) {
    console.log("no table " + new URL(url).pathname);
    return new Response();
  } });`;
  const services = `services:
  db: { command: ${JSON.stringify(process.execPath)}, args: [db.mjs, <<services.db.port>>], ready: { port: <<services.db.port>> } }
server: { command: ${JSON.stringify(process.execPath)}, args: [server.mjs], env: { DB: "http://127.0.0.1:<<services.db.port>>" } }
`;
  const files = { "db.mjs": service };

  test("shows with the call that caused it", async () => {
    const asking = script(() => ({ ask: { run: ({ n }) => fetch(`${process.env.DB}/${n}`).then(() => "none") } }));
    const { cases, stdout } = await playRondo(services + RONDO, {
      server: asking,
      files,
      table: tableOf(["ask", "ask"]),
    });
    expect(cases.map(({ steps }) => steps[0].problems[0].services)).toEqual([
      { db: "no table /1" },
      { db: "no table /2" },
    ]);
    expect(stdout).toMatch(/service db +no table \/2/);
  });

  test("shows with a server that cannot start", async () => {
    const dying = 'await fetch(process.env.DB + "/schema"); process.exit(1);';
    const { json } = await playRondo(services + RONDO, { server: dying, files, table: tableOf(["ask"]) });
    expect(json.errors[0].services).toEqual({ db: "no table /schema" });
  });
});

test("a fuzz finding and a failed coverage probe show the stderr of their own call", async () => {
  const server = script(() => ({
    root: {
      annotations: { readOnlyHint: true },
      inputSchema: { type: "object", properties: { n: { type: "integer" } }, required: ["n"] },
      run({ n }) {
        process.stderr.write(`root of ${n}\n`);
        return n >= 0 ? "fine" : { error: { code: -32603, message: "it broke" } };
      },
    },
  }));
  const rondo = "rondo: [{ tool: root, args: { n: 4 }, expect: { equals: fine } }]";
  const [fuzzed, gated] = await Promise.all([
    playRondo(rondo, { server, command: "fuzz", args: ["--runs", "1"] }),
    playRondo(rondo, { server, args: ["--coverage"] }),
  ]);
  expect(fuzzed.stdout).toMatch(/root of -1\n.*hint.*\n +sent +root \{"n":-1\}/);
  expect(gated.stdout + gated.stderr).toMatch(/the probe of root failed\n +stderr .*root of undefined/s);
  expect(gated.junit.cases.at(-1).body).toContain("root of undefined");
});

test("colour codes are dropped, also where they split a secret", async () => {
  const colourful = script(() => ({
    fail: { run: () => process.stderr.write("\x1b[1;32mINFO\x1b[39m hunter\x1b[0m2222\n\x1b[2Kend\x1b[m") && "other" },
  }));
  const rondo = "keys: { pin: hunter2222 }\nsecrets: [pin]\nrondo: [{ tool: fail, expect: { equals: x } }]";
  const run = await playRondo(rondo, { server: colourful });
  expect(run.cases[0].steps[0].problems[0].stderr).toBe("INFO ***\nend");
});
