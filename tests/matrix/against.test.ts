import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { start } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { logged, playRondo, read, SCRIPTED, SCRIPTED_WORDS, script, why } from "../support/rondos.ts";
import { commandLine, faulty, isRunning, legacy, serveHttp } from "../support/servers.ts";

/** Two versions of one server: with the argument `old`, it is the reference. */
const server = script(() => {
  const isOld = process.argv.includes("old");
  const error = (text) => ({ isError: true, content: [{ type: "text", text }] });
  const made = new Map();
  const readOnly = { annotations: { readOnlyHint: true } };
  return {
    // Each version answers with its own argument. `!text` is a tool error, and `#code` a JSON-RPC error.
    say: {
      ...readOnly,
      run(args) {
        const text = String(isOld && "old" in args ? args.old : args.new);
        if (text === "crash") process.exit(7);
        if (text === "hang") return new Promise(() => {});
        if (text.startsWith("#")) return { error: { code: Number(text.slice(1)), message: "no" } };
        const filled = text.replaceAll("PID", process.pid);
        return text.startsWith("!") ? error(filled.slice(1)) : filled;
      },
    },
    price: { run: ({ locale, n }) => JSON.stringify({ n, text: !isOld && locale === "tr" ? "ı" : "i" }) },
    double: {
      inputSchema: { type: "object", properties: { n: { type: "number" } } },
      run: ({ n }) => (typeof n === "number" || n === "lax" ? String(2 * n) : error("not a number")),
    },
    create: {
      run({ name }) {
        if (name === "bad") return error("bad name");
        const id = `id${process.pid}x${made.size}`;
        made.set(id, name);
        return JSON.stringify({ id, name });
      },
    },
    list: { run: () => JSON.stringify({ ids: [...made.keys()] }) },
    get: { run: ({ id }) => made.get(id) ?? error(`no such id: ${id}`) },
    wipe: isOld ? {} : readOnly,
    ...(!isOld && { novel: {} }),
  };
});

const OLD = commandLine({ command: SCRIPTED_WORDS[0], args: ["server.mjs", "old"] });
const against = (rondo, { args = [], ...options } = {}) =>
  playRondo(rondo, { server, args: ["--against", OLD, ...args], ...options });
const SAY = "{ tool: say, args: { old: <<old>>, new: <<new>> } }";
const rows = (...pairs) => `data: ${JSON.stringify(pairs.map(([old, own]) => ({ old, new: own })))}\n`;
const messages = (run) => run.cases.map((one) => one.message);
const callsOf = ({ starts, calls }, version) => {
  const pids = starts.filter(({ argv }) => (argv[0] ?? "new") === version).map(({ started }) => started);
  return calls.filter(({ pid }) => pids.includes(pid));
};

test("a difference fails its row with a diff, in every report and after a merge, and suspects name the input", async () => {
  const rondo = `matrix: { locale: [en, de, tr, ja], n: { from: 1, to: 8 } }
rondo: [{ tool: price, args: { locale: <<locale>>, n: <<n>> } }]`;
  const run = await against(rondo, { args: ["--jobs", "4"] });
  expect(run.json).toMatchObject({ exit_code: 1, passed: 24, failed: 8 });
  for (const { json, tap, junit, csv, html, stdout } of [run, await play(["report", run.paths.tap])]) {
    expect(json.cases[16].message).toBe("the output differs from the reference's at text");
    expect(json.cases[16].steps[0].diff).toBe('- text: "i"\n+ text: "ı"');
    expect(json.suspects[0].findings).toEqual(["all 8 rows with `locale=tr` failed; no other row did"]);
    const page = JSON.parse(/id="cases">(.*?)<\/script>/s.exec(html.text)[1])[16].details;
    for (const shown of [stdout, tap.points[16].diag.diff, junit.cases[16].body, csv.column("diff")[16], page])
      expect(shown).toContain('+ text: "ı"');
  }
  expect(run.cases[16].rerun).toEndWith(`--against '${OLD}' --row 17`);
});

test("an error is an answer like any other", async () => {
  const table = rows(
    ["!no", "!no"],
    ["#-32603", "#-32603"],
    ["!no", "!nay"],
    ["no", "!no"],
    ["!no", "no"],
    ["#1", "#2"],
  );
  const run = await against(`${table}rondo: [${SAY}]`);
  expect(run.cases.map(why)).toEqual([
    "",
    "",
    "the error differs from the reference's",
    "the answer differs from the reference's: a tool error in place of a result",
    "the answer differs from the reference's: a result in place of a tool error",
    "the answer differs from the reference's: error 2 in place of error 1",
  ]);
  expect(run.cases[0].steps[0].notes).toEqual(["both servers gave the error: no"]);
});

test("each step is compared as a snapshot would be, and judged by its own checks on the server alone", async () => {
  const say = (old, own, keys) => `{ tool: say, args: ${JSON.stringify({ old, new: own })}, ${keys} }`;
  const expected = [
    [say('{"a":1,"b":2}', '{ "b": 2.0, "a": 1 }', ""), undefined],
    [say('{"v":1}', '{"v":2}', "mask: v, expect: { json: { v: 2 } }"), undefined],
    [say("[1,2]", "[2,1]", "unordered: true"), undefined],
    [say("1.00", "1.01", "tolerance: 0.02"), undefined],
    [say("old: [1]", "new: [1]", "parse: embedded"), undefined],
    [say("a", "b", "snapshot: false"), undefined],
    [say('{"a":1,"b":1}', '{"a":1,"b":2}', "grab: a"), "the output differs from the reference's at b"],
    [say("prose", "[1]", "parse: embedded"), "the output differs from the reference's"],
    [say("a", "b", "ignore_errors: true"), "the output differs from the reference's"],
    [say("a", "a", "expect: { equals: b }"), "the output is not the expected text"],
    [say("!a", "!a", "expect: { contains: b }"), "the output does not contain the expected text"],
    [say("!a", "!a", "expect: { is_error: false }"), "the tool returned an error: a"],
    [say("!a", "!a", "expect: { is_error: '' }"), undefined],
    [say("!a", "!a", "snapshot: false"), "the tool returned an error: a"],
    ["{ tool: double, args: { n: <<word>> } }", undefined],
    ["{ tool: double, args: { n: <<lax>> } }", '<<lax>> holds "lax", but the argument "n" must be a number'],
    ["{ tool: novel }", 'the reference: the server lists no tool named "novel"'],
    [say("!no", "yes", "echo: got"), "the answer differs from the reference's: a result in place of a tool error"],
    ["{ tool: say, args: { new: <<got>> } }", undefined],
  ];
  const run = await against(`keys: { word: x, lax: lax }\nrondo: [${expected.map(([step]) => step)}]`);
  expect(messages(run)).toEqual(expected.map(([, message]) => message));
  expect(run.cases.at(-1).steps[0].notes).toEqual(['not compared: the reference: no key named "got"']);
});

describe("the reference has captures of its own", () => {
  const CREATE = "{ tool: create, args: { name: <<name>> }, mask: id, grab: id, echo: id }";

  test("in hooks, set, motifs and loops", async () => {
    const rondo = `data: [{ name: a }, { name: b }]
before:
  - { tool: create, args: { name: first }, grab: id, echo: first }
  - { tool: say, args: { old: 1, new: 2 }, echo: version, expect: { equals: 2 } }
  - assert: version == "2"
rondo:
  - ${CREATE}
  - { tool: get, args: { id: <<first>> } }
  - set: { copy: id }
  - { motif: get.yaml, with: { wanted: <<copy>> } }
  - { tool: list, mask: ids, grab: ids, echo: ids }
  - { tool: get, args: { id: <<item>> }, loop: <<ids>> }
  - block:
      - assert: version == "2"
      - { tool: novel, when: version == "2" }
      - { tool: get, args: { id: <<id>> } }`;
    const run = await against(rondo, { files: { "get.yaml": "[{ tool: get, args: { id: <<wanted>> } }]" } });
    expect(messages(run)).toEqual([undefined, undefined]);
    const [old, own] = ["old", "new"].map((version) => callsOf(run, version).filter(({ tool }) => tool === "get"));
    expect(old).toHaveLength(11);
    expect(old.map(({ args, pid }) => args.id.replace(pid, ""))).toEqual(
      own.map(({ args, pid }) => args.id.replace(pid, "")),
    );
    expect(run.cases[0].steps.at(-2).notes).toEqual(["not compared: the reference does not play this step"]);
  });

  test("and a step is skipped where an error on both has left it without one", async () => {
    const rondo = `data: [{ name: bad }]
rondo:
  - ${CREATE}
  - { tool: get, args: { id: <<id>> }, echo: got }
  - assert: got == name
  - { tool: list }`;
    const { cases, code } = await against(rondo);
    expect(cases[0].steps.map(({ status }) => status)).toEqual(["passed", "skipped", "skipped", "passed"]);
    expect(code).toBe(0);
  });

  test("so a loop meets its like items in any order, and one of another length is a difference", async () => {
    const rondo = `${rows(['["a","b"]', '["b","a"]'], ['["a","b"]', '["a"]'])}rondo:
  - { tool: say, args: { old: <<old>>, new: <<new>> }, snapshot: false, echo: all }
  - { tool: say, args: { new: <<item>> }, loop: <<all>> }`;
    expect(messages(await against(rondo))).toEqual([undefined, "the loop has 1 item, but 2 on the reference"]);
  });
});

test("an error in a block still starts its rescue on both, and a rescue clears no difference", async () => {
  const rondo = `${rows(["!taken", "!taken"], ["a", "b"])}rondo:
  - block: [${SAY}, { tool: wipe }]
    rescue: [{ tool: list }]`;
  const run = await against(rondo);
  expect(run.statuses).toEqual(["passed", "failed"]);
  expect(callsOf(run, "old").map(({ tool }) => tool)).toEqual(["say", "list", "say", "list"]);
});

describe("a reference", () => {
  test("that will not start is exit code 3", async () => {
    const run = await playRondo(`${rows(["a", "a"])}rondo: [${SAY}]`, {
      server,
      args: ["--against", "no-such-program"],
    });
    expect(run.json.errors[0].message).toBe("the reference: cannot start no-such-program: command not found");
    expect(run.code).toBe(3);
  });

  test("whose before fails is exit code 3, and one whose after fails gets a warning", async () => {
    const hook = "[{ name: seed, tool: say, args: { old: '!full', new: ok } }]\nrondo: [{ tool: list }]";
    const [before, after] = await Promise.all([against(`before: ${hook}`), against(`after: ${hook}`)]);
    expect(before).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('the reference: the before step "seed" failed'),
    });
    expect(after).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('the reference: the after step "seed" failed'),
    });
  });

  test("that crashes or hangs errors that row alone, whatever the step ignores", async () => {
    const step = "{ tool: say, args: { old: <<old>>, new: <<new>> }, ignore_errors: true, timeout: <<limit>> }";
    const data =
      "[{ old: crash, new: a }, { old: a, new: a }, { old: hang, new: a, limit: 300ms }, { old: crash, new: crash }]";
    const run = await against(`keys: { limit: 30s }\ndata: ${data}\nrondo: [${step}]`);
    expect(run.statuses).toEqual(["errored", "passed", "errored", "errored"]);
    expect(run.cases[0].message).toMatch(/^the reference: .*code 7/);
    expect(run.cases[2].message).toMatch(/^the reference: .*300ms/);
    expect(run.code).toBe(1);
  });

  test("is held to --safe by its own marks", async () => {
    const run = await against("rondo: [{ tool: wipe }, { tool: list }]", { args: ["--safe"] });
    expect(messages(run)).toEqual([
      "the reference: --safe refuses wipe, which is not marked read-only",
      "--safe refuses list, which is not marked read-only",
    ]);
    expect(run.calls.map(({ tool }) => tool)).toEqual(["wipe"]);
    expect(callsOf(run, "old")).toEqual([]);
  });

  test("may be a URL or a name, and its flaws fail no strict run", async () => {
    await using http = await serveHttp(legacy);
    const files = { ".mcp.json": JSON.stringify({ mcpServers: { released: faulty("--banner") } }) };
    const echo = (own, reference, ...args) =>
      playRondo(`server: ${JSON.stringify(own)}\nrondo: [{ tool: echo, args: { text: hi } }]`, {
        files,
        args: ["--against", reference, ...args],
      });
    const [byUrl, byName] = await Promise.all([echo(legacy, http.url), echo(faulty(), "released", "--strict")]);
    expect(byUrl).toMatchObject({ code: 0, stderr: "" });
    expect(byName).toMatchObject({ code: 0, stderr: "" });
  });

  test("is shared among rondos under --reuse-server, and never changes places with the server", async () => {
    const rondo = `${SCRIPTED}rondo: [{ tool: list }]`;
    const files = { "a.rondo.yaml": rondo, "b.rondo.yaml": rondo, "server.mjs": server };
    const same = commandLine({ command: SCRIPTED_WORDS[0], args: ["server.mjs"] });
    const run = await play([".", "--against", same, "--ignore-noise", "--reuse-server"], {
      files,
      env: { CALL_LOG: "calls.log" },
    });
    const { starts, calls } = logged(run);
    const pids = starts.map(({ started }) => started);
    expect(calls.map(({ pid }) => pid)).toEqual([...pids, ...pids]);
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test("gets its always and after steps, and is stopped, on a signal", async () => {
    const rondo = `${SCRIPTED}after: [{ tool: list }]
rondo: [{ block: [{ tool: say, args: { old: hang, new: a } }], always: [{ tool: wipe }] }]`;
    const options = { files: { "t.rondo.yaml": rondo, "server.mjs": server }, env: { CALL_LOG: "calls.log" } };
    const { child, stderr, finished } = start(["t.rondo.yaml", "--against", OLD, "--trace"], options);
    await stderr.until('"hang"');
    child.kill("SIGINT");
    const run = await finished;
    const log = logged(run);
    expect(run.code).toBe(130);
    expect(callsOf(log, "old").map(({ tool }) => tool)).toEqual(["say", "wipe", "list"]);
    expect(log.starts.map(({ started }) => started).filter(isRunning)).toEqual([]);
  });
});

test("a run that compared nothing does not pass, also when merged", async () => {
  const run = await against("rondo: [{ tool: list, snapshot: false, expect: { contains: ids } }]");
  for (const { code, json } of [run, await play(["report", run.paths.tap])])
    expect([code, json.errors[0].message]).toEqual([2, "no call was compared with the reference"]);
});

test("--rerun spares no row that was not compared with this reference", async () => {
  const rondo = `${rows(["a", "a"], ["a", "b"])}rondo: [${SAY}]`;
  const [alone, compared] = await Promise.all([playRondo(rondo, { server }), against(rondo)]);
  const again = ({ cwd, paths }) => play(["t.rondo.yaml", "--against", OLD, "--rerun", paths.tap], { cwd });
  expect((await again(alone)).played).toMatchObject([{ status: "passed" }, { status: "failed" }]);
  expect((await again(compared)).json).toMatchObject({ passed: 1, carried_over: 1, failed: 1 });
});

test("--update records no output that differs, and a diff shows no captured secret", async () => {
  const rondo = `secrets: token\n${rows(["x", "x"])}rondo:
  - { tool: say, args: { old: '{"t":"old-PID","n":1}', new: '{"t":"new-PID","n":2,"<<new>>":0}' }, grab: t, echo: token }`;
  const run = await against(rondo, { args: ["--update"] });
  expect(run.cases[0].steps[0].diff).toBe("- n: 1\n+ n: 2\n+ x: 0");
  expect(run.stdout).not.toMatch(/(old|new)-\d/);
  expect(existsSync(join(run.cwd, "t.rondo.yaml.snap"))).toBe(false);
});

describe("--ignore-noise", () => {
  const noisy = (table, ...args) => against(`${table}rondo: [${SAY}]`, { args: ["--ignore-noise", ...args] });
  const same = (text) => [text, text];
  const TABLE = rows(
    same('{"id":PID,"n":1}'),
    same("pid PID is up"),
    same("PID"),
    ['{"id":PID,"n":1}', '{"id":PID,"n":2}'],
    ["PID", "!PID"],
  );

  test("ignores what two copies differ in, and prints the mask that does the same", async () => {
    const run = await noisy(TABLE);
    expect(run.statuses).toEqual(["passed", "passed", "passed", "failed", "failed"]);
    expect(run.cases[3].steps[0].diff).toBe("- n: 1\n+ n: 2");
    expect(run.cases[2].steps[0].notes).toEqual(["not compared: its whole output is noise"]);
    expect(run.json.noise).toEqual([
      { step: "say", at: "t.rondo.yaml:3", mask: ["id", "/pid [\\w.:+-]+/"], unordered: [], not_compared: true },
    ]);
    expect(run.html.text).toContain("Ignored as noise");

    const [mask] = /mask: .*/.exec(run.stdout);
    const masked = await against(`defaults:\n  ${mask}\n${TABLE}rondo: [${SAY}]`, { args: ["--row", "1,2,4"] });
    expect(masked.statuses).toEqual(["passed", "passed", "failed"]);
  });

  test("asks again where the copies may agree in a number by chance, but only a tool that is read-only", async () => {
    const server = script(() => {
      const timed = (calls) => () =>
        `sum ${calls.sum}, took ${process.argv.includes("old") ? 1 + (calls.made++ >> 2) : 9}ms`;
      const annotations = { readOnlyHint: true };
      return {
        reads: { annotations, run: timed({ made: 0, sum: 1 }) },
        wrong: { annotations, run: timed({ made: 0, sum: process.argv.length }) },
        writes: { run: timed({ made: 0, sum: 1 }) },
      };
    });
    const args = ["--against", OLD, "--ignore-noise"];
    const run = await playRondo("rondo: [{ tool: <<tool>> }]", { server, table: "tool\nreads\nwrong\nwrites\n", args });
    expect(run.statuses).toEqual(["passed", "failed", "failed"]);
    expect(run.calls.filter(({ tool }) => tool === "writes")).toHaveLength(3);
  });

  test("has the noise of all shards in a merged report, where a shard of nothing else does not pass", async () => {
    const table = rows(same('{"id":PID,"n":1}'), same("PID"));
    const shards = await Promise.all(["1/2", "2/2"].map((shard) => noisy(table, "--shard", shard)));
    const merged = await play(["report", ...shards.map(({ paths }) => paths.tap)]);
    expect([...shards, merged].map(({ code }) => code)).toEqual([0, 2, 0]);
    expect(merged.stdout).toMatch(/Ignored as noise\n.*\n.*mask: \[id\]\n.*was not compared\n/);
  });

  test("needs --against", async () => {
    const run = await playRondo("rondo: [{ tool: list }]", { server, args: ["--ignore-noise"] });
    expect([run.code, run.json.errors[0].message]).toEqual([2, "--ignore-noise has no effect without --against"]);
  });
});

test("xfail excuses a difference, and a bug that both servers have, but no crash of the reference alone", async () => {
  const table = rows(["a", "b"], ["!bug", "!bug"], ["crash", "crash"], ["a", "a"], ["crash", "a"]);
  const run = await against(`xfail: BUG-1\n${table}rondo: [${SAY}]`);
  expect(run.statuses).toEqual(["skipped", "skipped", "skipped", "failed", "errored"]);
  expect(run.cases[3].message).toStartWith("the row passed, but xfail marks it");
});

test("a scenario carries each server's own captures from row to row", async () => {
  const rondo = `scenario: <<flow>>
isolate: scenario
data: [{ flow: x, name: a }, { flow: x }, { flow: y, name: b }, { flow: y }]
rondo:
  - { tool: create, args: { name: <<name>> }, when: name != "", grab: id, echo: id }
  - { tool: get, args: { id: <<id>> }, expect: { is_error: false } }`;
  const run = await against(rondo, { args: ["--ignore-noise", "--jobs", "2"] });
  expect(messages(run)).toEqual([undefined, undefined, undefined, undefined]);
  expect(run.starts).toHaveLength(6);
  const gets = run.calls.filter(({ tool }) => tool === "get");
  expect(gets.filter(({ args, pid }) => args.id === `id${pid}x0`)).toHaveLength(12);
});

test("--artifacts keeps the reference's whole reply beside the server's", async () => {
  const run = await against(`${rows(["was", "is"])}rondo: [${SAY}]`, { args: ["--artifacts", "kept"] });
  expect(read(run, "kept/t/row-1/failure.txt")).toMatch(/1 {2}failed.*\(the reference\)\n {2}2 {2}failed/);
  const replies = [1, 2].map((call) => JSON.parse(read(run, `kept/t/row-1/${call}-reply.json`)));
  expect(replies.map(({ result }) => result.content[0].text)).toEqual(["was", "is"]);
});

describe("the reference", () => {
  test("collects, and so plays a step whose when reads the list", async () => {
    const run = await against(`rondo:
  - { tool: say, loop: [a, b], args: { new: <<item>> }, collect: all }
  - { tool: say, when: size(json(all)) == 2, args: { new: x, old: y } }`);
    expect(run.statuses).toEqual(["passed", "passed", "failed"]);
  });

  test.each(["int(n) > 0", "int(n) < 0"])("differs where the when %s fails on it alone", async (when) => {
    const run = await against(`rondo:
  - { tool: say, args: { new: "1", old: none }, echo: n, snapshot: false }
  - { tool: say, when: ${when}, args: { new: x } }`);
    expect([run.code, why(run.cases[1])]).toEqual([1, expect.stringMatching(/^the reference: /)]);
  });
});

test.each([
  ["", 2],
  [", ignore_errors: true", 2],
  [", expect: { is_error: true }", 0],
])("a run whose only call gets an error from both servers%s has exit code %d", async (more, code) => {
  expect((await against(`rondo: [{ tool: say, args: { new: "!down" }${more} }]`)).code).toBe(code);
});
