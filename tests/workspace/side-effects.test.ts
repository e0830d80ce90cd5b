import { describe, expect, test } from "bun:test";
import { play } from "../support/reports.ts";
import { EVERYTHING, playRondo, read, SCRIPTED_WORDS, script, serverBlock, why } from "../support/rondos.ts";
import { commandLine, filesystem, legacy, startedOnPort } from "../support/servers.ts";

const FILES = `workspace: { files: { old.txt: "Ada\\n", "sub/keep.txt": x } }\n${serverBlock(filesystem("<<workspace>>"))}`;
const write = (path, more = "") =>
  `{ tool: write_file, args: { path: "<<workspace>>/${path}", content: new }${more && `, ${more}`} }`;
const steps = (head, ...all) => `${head}rondo:\n${all.map((step) => `  - ${step}\n`).join("")}`;
const verdicts = (run) => run.cases.map((one) => (one.status === "passed" ? "passed" : `${one.status}: ${why(one)}`));
const node = (code, ...words) => JSON.stringify([process.execPath, "-e", code, ...words]);

describe("file", () => {
  test("gives a file's text to checks and captures, and only a missing file is an error", async () => {
    const run = await playRondo(
      steps(
        FILES,
        write("out.txt"),
        "{ file: out.txt, echo: text, expect: { equals: new } }",
        "{ file: <<workspace>>/old.txt, grab: { pattern: A.. }, expect: { equals: Ada, rule: text == 'new' } }",
        "{ file: gone.txt, expect: { is_error: true } }",
        "{ file: gone.txt }",
        "{ file: old.txt, expect: { is_error: true } }",
        "{ file: sub, expect: { is_error: true } }",
      ),
    );
    expect(verdicts(run)).toEqual([
      ...Array(4).fill("passed"),
      "failed: there is no file gone.txt",
      "failed: expected an error, but the step succeeded",
      "errored: cannot read sub: it is a folder",
    ]);
  });

  test("shows other bytes as their size, and holds them to their baseline", async () => {
    const rondo = steps(
      `${EVERYTHING}workspace: {}\nkeys: { byte: "<<env.BYTE>>" }\n`,
      "{ tool: echo, args: { message: hi } }",
      `{ run: ${node("require('fs').writeFileSync('b', Buffer.from([0, +process.argv.at(-1)]))", "<<byte>>")} }`,
      "{ file: b, expect: { equals: '[binary, 2 bytes]' } }",
    );
    const first = await playRondo(rondo, { args: ["--update"], env: { BYTE: "1" } });
    const second = await play(["t.rondo.yaml"], { cwd: first.cwd, env: { BYTE: "2" } });
    expect([first.code, why(second.cases[2])]).toEqual([0, "the output differs from its baseline"]);
  });

  test.each(["utf8", "latin1", "utf16le"])("lets not_contains find %s text among other bytes", async (encoding) => {
    const step = (text) => `{ file: b, expect: { not_contains: ${text} } }`;
    const run = await playRondo(steps(EVERYTHING, step("café"), step("thé")), {
      files: { b: Buffer.from("\0 un café", encoding) },
    });
    expect(verdicts(run)).toEqual(['failed: the output must not contain "café"', "passed"]);
  });

  test("is no answer of a server, and nor is a command's output", async () => {
    const run = await playRondo(steps(FILES, "{ file: old.txt }", "{ run: [cat, old.txt] }"));
    expect([run.code, run.statuses]).toEqual([2, ["passed", "passed"]]);
  });
});

describe("run", () => {
  test("plays a command in the workspace, with a cell as one argument", async () => {
    const code = "console.log(JSON.stringify([process.argv.at(-1), process.env.WHO, await Bun.stdin.text()]))";
    const run = await playRondo(
      steps(
        FILES,
        write("out.txt"),
        "{ run: [cat, out.txt], expect: { equals: new } }",
        `{ run: ${node(code, "<<word>>")}, env: { WHO: <<word>> }, stdin: <<word>>, expect: { json: [<<word>>, <<word>>, <<word>>] } }`,
      ),
      { table: "word\na b; $(touch x) *\n" },
    );
    expect(verdicts(run)).toEqual(["passed"]);
  });

  test("takes a non-zero exit for an error, and anything worse for a fault", async () => {
    const exits = "[sh, -c, 'echo why >&2; exit 3']";
    const run = await playRondo(
      steps(
        FILES,
        `{ run: ${exits}, expect: { error_code: 3, stderr: why } }`,
        "{ run: ['true'], expect: { error_code: 0 } }",
        `{ run: ${exits} }`,
        `{ run: ${exits}, expect: { error_code: 4 } }`,
        "{ run: [no-such-program], expect: { is_error: true } }",
        "{ run: [sh, -c, no-such-program], expect: { is_error: true } }",
        "{ run: [sh, no-such-script], expect: { is_error: true } }",
        "{ run: [sleep, 60], timeout: 50ms, expect: { is_error: true } }",
        "{ run: [sh, -c, 'kill -9 $$'], expect: { is_error: true } }",
      ),
    );
    expect(verdicts(run)).toEqual([
      "passed",
      "passed",
      expect.stringMatching(/^failed: sh .* exited with code 3$/),
      expect.stringMatching(/^failed: expected the code 4, but sh .* exited with code 3$/),
      "errored: cannot start no-such-program: command not found",
      "errored: sh -c no-such-program exited with code 127",
      expect.stringMatching(/^errored: sh no-such-script exited/),
      "errored: sleep 60 timed out after 50ms",
      expect.stringMatching(/^errored: .* was ended by SIGKILL$/),
    ]);
  });

  test.each(["run: ['true']", "http: 'http://127.0.0.1:<<port>>/'"])("%s needs leave under --safe", async (action) => {
    const rondo = steps(serverBlock(startedOnPort(legacy)), `{ ${action} }`);
    expect(why((await playRondo(rondo, { args: ["--safe"] })).cases[0])).toStartWith("--safe refuses");
  });

  test.each([[[]], [["--dry-run"]]])("keeps the credentials that it is given out of %j", async (args) => {
    const step =
      "{ run: [sh, -c, 'echo $DB_PASSWORD $0; exit 1', 'pg://u:hunter2-url@db'], env: { DB_PASSWORD: hunter2-env } }";
    const { stdout } = await playRondo(steps(FILES, step), { args });
    expect(stdout).toContain("pg://u:***@db");
    expect(stdout).not.toContain("hunter2");
  });
});

describe("http", () => {
  const MCP = "http: 'http://localhost:<<port>>/mcp'";
  const ACCEPT = "headers: { Accept: 'application/json, text/event-stream', Content-Type: application/json }";

  test("reaches a server that it has started first, and counts as its answer", async () => {
    const head = serverBlock(startedOnPort(legacy));
    const malformed = `${MCP}, ${ACCEPT}, body: '{'`;
    expect((await playRondo(steps(head, `{ ${malformed}, expect: { http_status: 400 } }`))).code).toBe(0);
    const run = await playRondo(steps(head, `{ ${malformed} }`, `{ ${malformed}, expect: { http_status: 200 } }`));
    expect(verdicts(run)).toEqual([
      "failed: the answer has HTTP status 400",
      "failed: expected HTTP 200, but the answer has HTTP 400",
    ]);
  });

  test("sends JSON to any other address, whose answer is no server's", async () => {
    using other = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch: async (request) =>
        request.url.endsWith("/away")
          ? Response.redirect("/")
          : Response.json([request.method, request.headers.get("content-type"), await request.json()], { status: 201 }),
    });
    const run = await playRondo(
      steps(
        `${EVERYTHING}keys: { n: 'say "5"' }\n`,
        `{ http: "${other.url}", json: { n: <<n>> }, expect: { http_status: 201, json: [POST, application/json, { n: <<n>> }] } }`,
        `{ http: "${other.url}away", expect: { http_status: 302 } }`,
      ),
    );
    expect([run.code, run.statuses]).toEqual([2, ["passed", "passed"]]);
  });
});

describe("changes", () => {
  test("names exactly the paths that were made, changed or removed", async () => {
    const move = "tool: move_file, args: { source: <<workspace>>/old.txt, destination: <<workspace>>/sub/new.txt }";
    const run = await playRondo(
      steps(
        FILES,
        write("a[1].txt", "expect: { changes: ['a[1].txt'] }"),
        `{ ${move}, expect: { changes: [./old.txt, '**/*.txt'], rule: "changes == ['old.txt', 'sub/new.txt']" } }`,
        "{ tool: list_allowed_directories, expect: { changes: [] } }",
        write("b.txt", "expect: { changes: [] }"),
        write("c.txt", "expect: { changes: [c.txt, '*.log'] }"),
      ),
    );
    expect(verdicts(run)).toEqual([
      ...Array(3).fill("passed"),
      "failed: in the workspace, b.txt changed unexpectedly",
      "failed: in the workspace, *.log did not change",
    ]);
  });

  test("never shows those of another row", async () => {
    const table = `name,made\n${Array.from({ length: 24 }, (_, n) => `f${n},"[""f${n}""]"`).join("\n")}\n`;
    const rondo = steps(FILES, write("<<name>>", "expect: { changes: <<made>> }"));
    expect((await playRondo(rondo, { table, args: ["--jobs", "3"] })).code).toBe(0);
  });

  test("is a key's name where there is one", async () => {
    const rondo = steps(
      `${EVERYTHING}keys: { changes: mine }\n`,
      "{ tool: echo, args: { message: x }, expect: { rule: changes == 'mine' } }",
    );
    expect((await playRondo(rondo)).code).toBe(0);
  });
});

const LOGGER = script(() => ({
  log: {
    run({ text, late }) {
      const write = () => process.stderr.write(`\x1b[32m${text}\x1b[0m`);
      if (late) setTimeout(write, 30);
      else write();
      return "done";
    },
  },
}));

describe("stderr", () => {
  test("holds what the server wrote during the step, however late", async () => {
    const log = (args, more) => `{ tool: log, args: ${args}, ${more} }`;
    const run = await playRondo(
      steps(
        "",
        log("{ text: first 12, late: true }", String.raw`expect: { stderr: [first, '/^first \d+$/'] }`),
        log("{ text: second }", `expect: { rule: 'stderr == "second"' }`),
        log("{ text: third }", "timeout: 300ms, expect: { stderr: second }"),
      ),
      { server: LOGGER },
    );
    expect(verdicts(run)).toEqual(["passed", "passed", "failed: the server did not write the expected text to stderr"]);
    expect(run.cases[2].steps[0].problems[0].stderr).toBe("third");
  });

  test("never shows another row's lines", async () => {
    const table = `n\n${Array.from({ length: 200 }, (_, n) => `line${n}`).join("\n")}\n`;
    const rondo = steps(
      "",
      "{ tool: log, args: { text: <<n>> }, expect: { rule: stderr == n } }",
      "{ tool: log, args: { text: noise } }",
    );
    expect((await playRondo(rondo, { server: LOGGER, table, args: ["--jobs", "4"] })).code).toBe(0);
  });
});

describe("start", () => {
  test("tests a table of bad settings on a real server", async () => {
    const run = await playRondo(
      steps(
        serverBlock(filesystem("<<folder>>")),
        "{ start: true, expect: { is_error: <<fails>>, contains: <<says>> } }",
      ),
      {
        table:
          "folder,fails,says\n/no/such/folder,yes,None of the specified\n.,no,running\n.,yes,\n/no/such/folder,no,\n",
      },
    );
    expect([run.code, ...verdicts(run)]).toEqual([
      1,
      "passed",
      "passed",
      "failed: expected an error, but the step succeeded",
      "failed: the server exited with code 1",
    ]);
  });

  test.each([
    "no-such-program",
    "env no-such-program",
    "node no-such-script.js",
    `${process.execPath} no-such-script.js`,
    "python3 no_such_script.py",
    "python3 -m no_such_module",
  ])("%s is exit code 3", async (line) => {
    const [command, ...args] = line.split(" ");
    const run = await playRondo(steps(serverBlock({ command, args }), "{ start: true, expect: { is_error: true } }"));
    expect(run.code).toBe(3);
  });

  test.each([
    ["yes", 0],
    ["no", 3],
  ])("has validate spare a server that is meant to exit: %s", async (fails, code) => {
    const rondo = steps(serverBlock(filesystem("<<folder>>")), "{ start: true, expect: { is_error: <<fails>> } }");
    const files = { "t.rondo.yaml": rondo, "t.csv": `folder,fails\n/no/such/folder,${fails}\n` };
    expect((await play(["validate", "t.rondo.yaml", "--data", "t.csv"], { files })).code).toBe(code);
  });

  test("gives the row a new server, with its part of before, and leaves the other jobs theirs", async () => {
    const server = script(() => {
      let count = 0;
      return { count: { run: () => String(++count) } };
    });
    const rondo = steps(
      "before: [{ tool: count }, { run: [sh, -c, 'echo once >> seeded'] }]\n",
      "{ tool: count, args: { n: <<n>> } }",
      "{ start: true }",
      "{ tool: count, expect: { equals: 2 } }",
    );
    const run = await playRondo(rondo, { server, table: "n\n1\n2\n3\n4\n", args: ["--jobs", "2"] });
    expect([run.code, run.starts.length, read(run, "seeded")]).toEqual([0, 6, "once\nonce\n"]);
  });
});

test.if(process.platform === "linux")("a process that has ended is not waited for until it is reaped", async () => {
  // The first sleep's parent leaves the group, and reaps nothing.
  const orphaning = `(sleep 60 & exec setsid sh -c 'echo up; exec sleep 10 >/dev/null 2>&1') & wait`;
  const services = `services: { s: ${JSON.stringify({ command: "sh", args: ["-c", orphaning], ready: { log: "up" } })} }\n`;
  const run = await playRondo(steps(services + FILES, write("a")));
  expect([run.code, run.stderr]).toEqual([0, ""]);
});

test("--against compares what each server has left in its own workspace", async () => {
  const server = script(() => ({
    save: {
      async run({ to }) {
        await Bun.write(to, process.argv.at(-1) === "old" ? "before" : "after");
        return "saved";
      },
    },
  }));
  const rondo = steps("workspace: {}\n", "{ tool: save, args: { to: <<workspace>>/f } }", "{ file: f }");
  const [command, ...args] = SCRIPTED_WORDS;
  const against = (word) =>
    playRondo(rondo, { server, args: ["--against", commandLine({ command, args: [...args, word] })] });
  expect([(await against("new")).statuses, (await against("old")).statuses]).toEqual([
    ["passed", "passed"],
    ["passed", "failed"],
  ]);
});

test.each([
  [EVERYTHING, "{ tool: echo, expect: { changes: [] } }", "changes needs a workspace"],
  [
    "server: { url: 'http://127.0.0.1:1/' }\n",
    "{ tool: echo, expect: { rule: stderr == '' } }",
    "stderr needs a server that",
  ],
  [`${EVERYTHING}before: [{ start: true }]\n`, "{ tool: echo }", "start cannot stand in before"],
  [EVERYTHING, "{ file: a, expect: { notifications: { method: a } } }", "has no effect on this kind of step"],
  [EVERYTHING, "{ run: ls -l }", "run must be a list of words"],
  [EVERYTHING, "{ http: 'http://127.0.0.1:1/', json: {}, body: a }", "json or body, and not both"],
  [EVERYTHING, "{ tool: echo, expect: { stderr: '/(/' } }", "invalid pattern"],
])("%#: what could never work is refused", async (head, step, message) => {
  const run = await playRondo(steps(head, step));
  expect([run.code, run.stderr]).toEqual([2, expect.stringContaining(message)]);
});
