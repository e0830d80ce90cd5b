import { beforeAll, describe, expect, test } from "bun:test";
import { playRondo, why } from "../support/rondos.ts";
import { legacyNotes, modernNotes, startedOnPort } from "../support/servers.ts";
import { MODERN } from "./puppet.ts";
import { playObject, problemOf, statuses } from "./rows.ts";

const SERVERS = [
  ["2025-11-25, stdio", legacyNotes],
  ["2025-11-25, HTTP", startedOnPort(legacyNotes)],
  ["2026-07-28, stdio", { ...modernNotes, protocol: MODERN }],
  ["2026-07-28, HTTP", { ...startedOnPort(modernNotes), protocol: MODERN }],
];

const progress = (n) => ({ method: "notifications/progress", params: { progress: n } });
const log = (data) => ({ method: "notifications/message", params: { data } });
const updated = (uri) => ({ method: "notifications/resources/updated", params: { uri } });
const importing = (expect, more) => ({ tool: "import", args: { steps: 3, uri: "notes://unheard" }, expect, ...more });
const ADA = [{ action: "accept", content: { name: "Ada" } }];
/** For the steps that wait in vain. */
const BRIEFLY = { timeout: "500ms" };

const PASSING = {
  "request sends a method": {
    request: "completion/complete",
    params: { ref: { type: "ref/prompt", name: "review" }, argument: { name: "lang", value: "p" } },
    expect: { json: { completion: { values: ["python", "perl"] } } },
  },
  "request reads a list": {
    request: "resources/templates/list",
    expect: { json: { resourceTemplates: [{ name: "day" }] } },
  },
  "request may expect an error": { request: "no/such", expect: { error_code: -32601 } },
  "meta comes from defaults": { tool: "meta", expect: { json: { tenant: "acme", region: "eu" } } },
  "a step's meta goes on top": {
    tool: "meta",
    meta: { tenant: "own" },
    expect: { json: { tenant: "own", region: "eu" } },
  },
  "progress is not asked for unless it is read": { tool: "meta", expect: { not_contains: "progressToken" } },
  "a rule that reads notifications asks for progress": {
    tool: "meta",
    expect: { rule: "size(notifications) >= 0 && has(output.progressToken)" },
  },
  "notifications match in order, with others between": importing({
    notifications: [progress(1), progress(3), log("imported 3")],
  }),
  "tolerance applies to notifications": importing({ notifications: progress(3.1) }, { tolerance: 0.2 }),
  "log_level leaves out the lower levels": importing({
    rule: "notifications.filter(n, n.method == 'notifications/message').map(n, n.params.data) == ['imported 3']",
  }),
  "until sees notifications": importing(undefined, { retry: { until: "size(notifications) >= 3", retries: 0 } }),
  "subscribe is answered": { subscribe: "notes://today" },
  "a late update is waited for, by the step's own capture": {
    tool: "import",
    args: { steps: 1 },
    echo: "where",
    expect: { notifications: [updated("<<where>>")] },
  },
  "a sample answers the server": { tool: "summarise", answers: [{ sample: "short" }], expect: { equals: "short" } },
  "roots are given": { tool: "roots", expect: { json: { roots: [{ uri: "file:///srv/my%20notes", name: "Notes" }] } } },
  "what the rondo uses is declared": { tool: "capabilities", expect: { equals: "elicitation,roots,sampling" } },
  "a task is waited for, and its question answered": {
    tool: "research",
    args: { topic: "owls" },
    answers: ADA,
    expect: { equals: "owls for Ada" },
  },
  "a changed list of tools is announced": {
    tool: "grow",
    expect: { notifications: { method: "notifications/tools/list_changed" } },
  },
  "the new tool's arguments are typed": {
    tool: "late",
    allow_unlisted: true,
    args: { n: "<<one>>" },
    expect: { equals: "2" },
  },
};

const FAILING = {
  "notifications in the wrong order": [
    importing({ notifications: [progress(2), progress(1)] }, BRIEFLY),
    "notification 2 of 2 did not come after notification 1",
  ],
  "one notification that is expected twice": [
    importing({ notifications: [progress(3), progress(3)] }, BRIEFLY),
    "2 of 2 did not come",
  ],
  "an update that nobody subscribed to": [
    importing({ notifications: updated("notes://unheard") }, BRIEFLY),
    "the expected notification did not come",
  ],
  "an unexpected error, without a wait for notifications": [
    { tool: "import", args: { steps: 1, uri: [] }, expect: { notifications: progress(1) }, timeout: "10m" },
    "the tool returned an error",
  ],
  "sampling without an answer": [{ tool: "summarise" }, "Sum it up"],
  "a task that never ends": [
    { tool: "research", args: { topic: "forever" }, answers: ADA, ...BRIEFLY },
    "did not answer",
  ],
};

const traced = (run) =>
  run.stderr.split("\n").flatMap((line) => (/^\S+ \{"/.test(line) ? [JSON.parse(line.slice(line.indexOf("{")))] : []));

describe.each(SERVERS)("beyond tools in %s", (_name, settings) => {
  const run = {};
  const caseOf = (name) => run.cases.find((one) => one.name === name);
  beforeAll(async () => {
    const steps = [...Object.entries(PASSING), ...Object.entries(FAILING).map(([name, [step]]) => [name, step])];
    const rondo = {
      server: { ...settings, roots: [{ uri: "/srv/my notes", name: "Notes" }], log_level: "warning" },
      defaults: { meta: { tenant: "<<tenant>>", region: "eu" } },
      rondo: [...steps.map(([name, step]) => ({ name, ...step })), { name: "last", tool: "meta" }],
    };
    Object.assign(run, await playObject(rondo, ["-e", "tenant=acme", "-e", "one=1", "--trace", "--timeout", "20s"]));
  });

  test.each(Object.keys(PASSING))("%s", (name) => {
    expect(problemOf(caseOf(name))).toBeUndefined();
    expect(caseOf(name).status).toBe("passed");
  });

  test.each(Object.entries(FAILING))("fails %s", (name, [, message]) => {
    expect(why(caseOf(name))).toContain(message);
  });

  test("a missing notification is shown beside those that came", () => {
    const { expected, actual } = problemOf(caseOf("notifications in the wrong order"));
    expect(JSON.parse(expected)).toEqual(progress(1));
    expect(JSON.parse(actual.split("\n")[2])).toMatchObject(progress(3));
  });

  test("the task that timed out ends by tasks/cancel", () => {
    expect(traced(run).filter(({ method }) => method === "tasks/cancel")).toHaveLength(1);
  });

  if (!settings.protocol)
    test("a reply to a task's question names the task", () => {
      const replies = traced(run).filter(({ result }) => result?.action === "accept");
      const related = { "io.modelcontextprotocol/related-task": { taskId: expect.any(String) } };
      expect(replies.map(({ result }) => result._meta)).toEqual([related, related]);
    });

  test("the official SDK earns no warning", () => {
    expect(run.json.notices).toEqual([]);
  });

  test("under --jobs, no row gets another's notifications", async () => {
    const data = Array.from({ length: 8 }, (_, index) => ({ n: index + 1 }));
    const own = `notifications.all(e, e.params.total == n || e.params.uri == 'notes://day/' + string(n) || e.params.data.endsWith(string(n)))`;
    const args = { steps: "<<n>>", uri: "notes://day/<<n>>" };
    const rondo = [
      { subscribe: args.uri },
      // Its update comes while another row is reading.
      { tool: "import", args },
      {
        tool: "import",
        args,
        expect: { notifications: [progress("<<n>>"), log("reading <<n>>"), updated(args.uri)], rule: own },
      },
      { tool: "capabilities", expect: { equals: "none" } },
    ];
    const rows = await playObject({ server: { ...settings, log_level: "debug" }, strict: true, data, rondo }, [
      "--jobs",
      "4",
    ]);
    expect(rows.cases.map(why)).toEqual(data.map(() => ""));
    expect(rows.code).toBe(0);
  });
});

test("a matrix covers every revision", async () => {
  const revisions = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
  const rondo = { server: { ...legacyNotes, protocol: "<<v>>" }, rondo: [importing({ notifications: progress(3) })] };
  const run = await playObject(rondo, ["--matrix", `v=${revisions}`, "--trace"]);
  expect(statuses(run)).toEqual(revisions.map(() => "passed"));
  expect(traced(run).flatMap(({ result }) => result?.protocolVersion ?? [])).toEqual(revisions);
});

test("structuredContent: null is a value under 2026-07-28", async () => {
  const rondo = [{ tool: "nothing", expect: { rule: "value == null && text == 'no note'", equals: "null" } }];
  expect((await playObject({ server: modernNotes, strict: true, rondo })).cases.map(why)).toEqual([""]);
});

describe("notifications and a table", () => {
  const rondo = (expect) => JSON.stringify({ server: legacyNotes, rondo: [importing(expect, BRIEFLY)] });

  test("a cell gives a number, a whole list, or with a blank nothing", async () => {
    const cell = (value) => `"${JSON.stringify(value).replaceAll('"', '""')}"`;
    const table = `n,more\n2,\n"",""\n1,${cell([progress(2), progress(3)])}\n4,\n3,${cell(progress(2))}\n`;
    const run = await playRondo(rondo({ notifications: [progress("<<n>>"), "<<more>>"] }), { table });
    expect(statuses(run)).toEqual(["passed", "passed", "passed", "failed", "failed"]);
  });

  test("a cell that is no notification is refused before any call", async () => {
    const run = await playRondo(rondo({ notifications: "<<sent>>" }), { table: "sent\nprogress\n" });
    expect(run.code).toBe(2);
    expect(run.stderr).toContain('notifications needs a map with method or params, or a list of them, not "progress"');
  });

  test("a blank cell is no subscription", async () => {
    const data = [{ uri: "notes://today" }, { uri: "" }];
    const run = await playObject({ server: legacyNotes, data, rondo: [{ subscribe: "<<uri>>" }] });
    expect(run.cases.map(why)).toEqual(["", "subscribe names no URI"]);
  });

  test("a key of that name hides them from CEL", async () => {
    const step = { tool: "meta", expect: { rule: "notifications == 'off' && !has(output.progressToken)" } };
    const run = await playObject({ server: legacyNotes, data: [{ notifications: "off" }], rondo: [step] });
    expect(statuses(run)).toEqual(["passed"]);
  });

  test.each([
    [[], "notifications is an empty list, so it checks nothing"],
    [[{}], "this notification is empty"],
    [["notifications/progress"], "must be a map with method or params"],
    [[{ method: "notifications/progress", progress: 3 }], '"progress"'],
  ])("%j is a mistake", async (notifications, message) => {
    const run = await playRondo(rondo({ notifications }));
    expect(run.code).toBe(2);
    expect(run.stderr).toContain(message);
  });
});
