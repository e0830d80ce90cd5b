import { beforeAll, describe, expect, test } from "bun:test";
import { wrapperOf } from "../apis/wrapper.ts";
import { playRondo, SCRIPTED } from "../support/rondos.ts";
import { foundRows, fuzz, LISTS_TOOLS, OUT, replay, server } from "./support.ts";

const started = (env) => wrapperOf({ API: undefined, ...env }, { command: process.execPath });
const messagesOf = (run, tool) => run.caseOf(tool).findings.map(({ kind, message }) => `${kind}: ${message}`);

/** Every row fails for the reason of its finding, and passes once that is mended. */
async function expectRowsToHold(run) {
  expect(run.stderr).not.toContain("the row for");
  const [broken, mended] = [await replay(run), await replay(run, { MENDED: "1" }, "--strict")];
  const endings = foundRows(run).map(({ message }) => expect.stringContaining(message.slice(-25)));
  expect(broken.cases.map(({ message }) => message)).toEqual(endings);
  expect([mended.code, mended.stderr]).toEqual([0, expect.not.stringContaining("warning")]);
}

describe("a server in front of an API", () => {
  const WRAPPER = server(({ tool, refuse, bug }) => {
    const text = { type: "string" };
    const send = (path, method) => fetch(process.env.API + path, { method });
    const get = async (path, method) => {
      const response = await send(path, method);
      if (!response.ok) throw new Error(`the API said ${response.status}`);
      return response.json().catch(() => Promise.reject(new Error("the API's answer cannot be read")));
    };
    const shown = (work) => work.then(JSON.stringify, (error) => refuse(String(error)));
    const item = (id) => `/items/${encodeURIComponent(id)}`;
    const inPath = (id) => id.split("/").map(encodeURIComponent).join("/");
    return {
      sound: tool({ id: text }, ({ id }) => shown(get(item(id)))),
      raw: tool({ id: text, other: text }, ({ id }) => shown(get(bug(true) ? `/items/${id}` : item(id)))),
      slashes: tool({ id: text }, ({ id }) => shown(get(bug(true) ? `/items/${inPath(id)}` : item(id)))),
      file: tool({ path: text }, ({ path }) => shown(get(`/items/${inPath(path)}`))),
      hides: tool({}, () =>
        shown(get("/items/1").catch((error) => (bug(true) ? { items: [], errors: [] } : Promise.reject(error)))),
      ),
      admits: tool({}, () => shown(get("/items/1").catch(() => "The list could not be fetched"))),
      throws: tool({}, () =>
        get("/items/1").then(JSON.stringify, ({ message }) => ({ error: { code: -32603, message } })),
      ),
      ignores_body: tool({}, () => shown(send("/items/1").then(({ ok }) => ok || Promise.reject("no such item")))),
      marks: tool({}, () => shown(get("/items/1", "PATCH")), { annotations: { readOnlyHint: bug(true) } }),
      parses: tool({}, () =>
        shown(bug(true) ? send("/items/1").then((r) => (r.ok ? r.json() : get("/items/1"))) : get("/items/1")),
      ),
      second: tool({}, () =>
        get("/items/1").then(
          () => shown(get("/items/2").catch((error) => (bug(true) ? process.exit(3) : Promise.reject(error)))),
          ({ message }) => refuse(message),
        ),
      ),
      unrouted: tool({}, () =>
        send("/users?page=1").then(
          ({ status }) => `status ${status}`,
          () => refuse("no answer"),
        ),
      ),
    };
  });
  const RONDO = `${started({ API: "<<apis.shop.url>>" })}
apis: { shop: { routes: [{ request: { path: /items/* }, response: { json: { id: 1 } } }] } }\n${LISTS_TOOLS}`;
  let run = {};
  beforeAll(async () => {
    run = await fuzz(RONDO, { server: WRAPPER, args: ["--runs", "5", "--jobs", "2", ...OUT] });
  });

  test.each([
    ["raw", "bad-request: the ? in id is not encoded"],
    ["slashes", "bad-request: the / in id is not encoded"],
    ["hides", "hides-failure: every request got HTTP 500, and the tool reported success"],
    ["marks", "false-hint: a tool that is marked read-only sent PATCH"],
    ["parses", "internal-error: when the API gives HTML, "],
    ["second", "crash: when the API gives HTTP 500 to GET /items/2, "],
  ])("%s has one finding", (tool, message) => {
    expect(messagesOf(run, tool)).toEqual([expect.stringContaining(message)]);
  });

  test.each(["sound", "file", "admits", "throws", "ignores_body"])("%s has none", (tool) => {
    expect([run.caseOf(tool).status, messagesOf(run, tool)]).toEqual(["passed", []]);
  });

  test("a tool whose request has no route is not explored, and the request is named", () => {
    expect([run.caseOf("unrouted").status, run.found("unrouted")]).toEqual(["skipped", []]);
    expect(run.stderr).toMatch(/unrouted was not explored\n.*GET \/users\?page=1\n.*give it a route for GET \/users/);
  });

  test("the rows hold, also where it is the hint that is mended", () => expectRowsToHold(run));
});

test("a request that breaks the description is found with no route written, and each cause once", async () => {
  const described = server(({ tool, refuse, bug }) => {
    const text = { type: "string" };
    const get = (path) =>
      fetch(process.env.API + path).then(
        ({ ok, status }) => (ok ? "ok" : refuse(`HTTP ${status}`)),
        () => refuse("no answer"),
      );
    const named = (id, run) => (/^\.*$/.test(id) ? refuse("bad id") : run());
    return {
      page: tool({ size: { type: "integer" } }, ({ size }) =>
        get(`/items?size=${bug(true) ? size : Math.max(-1e6, Math.min(size, 100))}`),
      ),
      raw: tool({ id: text }, ({ id }) =>
        named(id, () => get(`/items/${bug(true) ? id.replace(/\s/g, "_") : encodeURIComponent(id)}`)),
      ),
      nested: tool({ id: text }, ({ id }) => (/^\w+(\/\w+)*$/.test(id) ? get(`/files/${id}`) : refuse("bad id"))),
    };
  });
  const takes = (parameter) => ({ get: { parameters: [parameter], responses: { 200: {} } } });
  const id = { in: "path", name: "id", schema: { type: "string" } };
  const paths = {
    "/items": takes({ in: "query", name: "size", schema: { type: "number", minimum: -1e6, maximum: 100 } }),
    "/items/{id}": takes(id),
    "/files/{id}": takes({ ...id, "x-multi-segment": true }),
  };
  const files = { "shop.json": JSON.stringify({ openapi: "3.1.0", paths }) };
  const rondo = `${wrapperOf()}apis: { shop: { openapi: shop.json } }\n${LISTS_TOOLS}`;
  const run = await fuzz(rondo, { server: described, files, args: ["--runs", "5", ...OUT] });
  expect(["page", "raw", "nested"].map(run.found)).toEqual([
    [["bad-request", { size: 101 }]],
    [["bad-request", { id: "left?right" }]],
    [],
  ]);
  await expectRowsToHold(run);
});

describe("a server with files", () => {
  const STORE = server(({ tool, refuse, bug, writes }) => {
    const { appendFileSync, existsSync, readFileSync, writeFileSync } = process.getBuiltinModule("fs");
    const [text, at] = [{ type: "string" }, (name) => `${process.env.DIR}/${name}`];
    const idempotent = { annotations: { idempotentHint: true } };
    // Each call is logged under a name that does not say so, and the first makes the store.
    const logged = (properties, run, more) =>
      tool(
        properties,
        (args) => {
          appendFileSync(at(`calls-${process.pid}.txt`), "called\n");
          if (!existsSync(at("tags"))) writeFileSync(at("tags"), "");
          return run(args) ?? "done";
        },
        more,
      );
    return {
      list: logged({}, () => readFileSync(at("tags"), "utf8")),
      count: logged({}, () => "1"),
      ping: logged({}, () => writeFileSync(at("server.log"), String(Math.random()))),
      peek: logged({ deep: { type: "boolean" } }, ({ deep }) => void (bug(deep) && writeFileSync(at("seen"), "yes"))),
      stamp: logged(
        {},
        () => writeFileSync(at("state"), `on ${new Date().toISOString()} ${Math.trunc(Date.now())}`),
        idempotent,
      ),
      tag: logged({}, () => (bug(true) ? appendFileSync : writeFileSync)(at("tags"), "red\n"), idempotent),
      save: logged(
        { note: text, size: { type: "integer" } },
        ({ note, size }) => {
          if (size < 0 && !bug(true)) return refuse("the size is negative");
          writeFileSync(at("tags"), note);
          return size < 0 ? refuse("the size is negative") : "saved";
        },
        writes,
      ),
    };
  });
  const RONDO = `workspace: {}\n${started({ DIR: "<<workspace>>" })}${LISTS_TOOLS}`;
  let run = {};
  beforeAll(async () => {
    run = await fuzz(RONDO, { server: STORE, args: ["--all-tools", "--runs", "5", "--jobs", "2", ...OUT] });
  }, 120_000);

  test("false hints and partial writes are found, and logs, times and a store's first making are not", () => {
    const tools = ["list", "count", "ping", "peek", "stamp", "tag", "save"];
    expect(tools.flatMap((tool) => messagesOf(run, tool))).toEqual([
      "false-hint: a tool that is marked read-only changed seen",
      "false-hint: the second call of a tool that is marked idempotent changed tags",
      "partial-write: a call that was refused changed tags",
    ]);
    expect(run.found("save")).toEqual([["partial-write", { note: "a", size: -1 }]]);
  });

  test("the rows hold, and let the log change", async () => {
    expect(foundRows(run).map((row) => row.may_change)).toEqual(Array(3).fill(["calls-*.txt"]));
    await expectRowsToHold(run);
  });
});

describe("a server whose tools need each other", () => {
  const NOTES = server(({ tool, refuse, bug, writes }) => {
    const [text, whole] = [{ type: "string" }, { type: "integer" }];
    const [notes, order, books] = [new Map(), [], new Set()];
    let [last, isBusy] = [7000, false];
    const withNote = (run) => (args) => (notes.has(args.note_id) ? run(args) : refuse("no such note"));
    return {
      open_book: tool({}, () => `Opened book ${[...books.add(`b1${crypto.randomUUID()}`)].at(-1)}.`, writes),
      create_note: tool(
        { book: text, title: text },
        ({ book, title }) => {
          if (!books.has(book)) return refuse("no such book");
          notes.set(++last, { title });
          order.push(last);
          return JSON.stringify({ id: last, title });
        },
        writes,
      ),
      delete_note: tool(
        { note_id: whole },
        withNote(({ note_id: id }) => {
          if (!bug(true)) order.splice(order.indexOf(id), 1);
          return String(notes.delete(id));
        }),
        writes,
      ),
      list_titles: tool({}, () => order.map((id) => notes.get(id).title.length).join()),
      cut_note: tool(
        { note_id: whole, width: whole },
        withNote(({ width }) => "-".repeat(bug(true) ? width % 9 : 1)),
      ),
      sync: tool(
        {},
        async () => {
          if (bug(isBusy)) process.exit(4);
          isBusy = true;
          // Nothing tells of a second call that is on its way, so this must outlast the stalls of a busy machine.
          await new Promise((resolve) => setTimeout(resolve, 60));
          isBusy = false;
          return "synced";
        },
        writes,
      ),
    };
  });
  const ARGS = ["--all-tools", "--runs", "10"];
  let run = {};
  beforeAll(async () => {
    run = await fuzz(LISTS_TOOLS, { server: NOTES, args: [...ARGS, "--jobs", "2", ...OUT] });
  }, 120_000);

  test("every tool is explored with no rondo, and each fault is found once, with the calls that it needs", () => {
    expect(run.statuses).not.toContain("skipped");
    const book = { tool: "open_book", grab: expect.any(String) };
    const note = { tool: "create_note", args: { book: "<<made.0>>" } };
    expect(foundRows(run)).toMatchObject([
      { tool: "list_titles", first: [book, note, { tool: "delete_note", args: { note_id: "<<made.1.id>>" } }] },
      { tool: "cut_note", args: { note_id: "<<made.1.id>>", width: -1 }, first: [book, note] },
      { tool: "sync", kind: "crash", together: [{ tool: "sync" }, { tool: "sync" }] },
    ]);
    expect(foundRows(run)[0].first[1].args.title).toBe("");
    expect(messagesOf(run, "list_titles")[0]).toContain("after open_book, create_note and delete_note, ");
  });

  test("the rows hold", () => expectRowsToHold(run));

  test("one tool's search, played alone, finds the same", async () => {
    expect(run.caseOf("list_titles").rerun).toEndWith("--all-tools --runs 10 --tool list_titles");
    const alone = await fuzz(LISTS_TOOLS, { server: NOTES, args: [...ARGS, "--tool", "list_titles"] });
    expect(alone.cases.map(({ findings }) => findings)).toEqual([run.caseOf("list_titles").findings]);
  });

  test("a tool that the rondo skips has no part in a sequence", async () => {
    const rondo = `fuzz: { skip: { delete_note: why } }\n${LISTS_TOOLS}`;
    const spared = await fuzz(rondo, { server: NOTES, args: [...ARGS, "--tool", "list_titles"] });
    expect([spared.code, spared.calls.filter(({ tool }) => tool === "delete_note")]).toEqual([0, []]);
  });
});

test("rows keep an id in a request's path, two calls at once before the last, and a hang in a sequence", async () => {
  const jobs = server(({ tool, refuse, bug, writes }) => {
    const [ids, text] = [new Set(), { type: "string" }];
    let [running, state, stops] = [0, {}, 0];
    const withJob = (run) => (args) => (ids.has(args.job) ? run(args.job) : refuse("no such job"));
    const ask = (id) =>
      fetch(`${process.env.API}/jobs/${id}`).then(
        ({ ok }) => ok,
        () => false,
      );
    const run = async () => {
      if (bug(running++ > 0)) state = undefined;
      await new Promise((resolve) => setTimeout(resolve, 5));
      return String(running--);
    };
    return {
      new_job: tool({}, () => JSON.stringify({ id: [...ids.add(crypto.randomUUID())].at(-1) }), writes),
      run_jobs: tool({}, run, writes),
      stop_job: tool(
        { job: text },
        withJob(() => (bug(stops++ > 0) ? new Promise(() => {}) : "stopped")),
        writes,
      ),
      job_log: tool(
        { job: text },
        withJob(async (id) => ((await ask(id)) || bug(true) ? "[]" : refuse("no log"))),
      ),
      job_count: tool({}, () => String(state.count ?? 0)),
    };
  });
  const rondo = `${wrapperOf()}apis: { shop: { routes: [{ request: GET /jobs/*, response: {} }] } }\n${LISTS_TOOLS}`;
  const run = await fuzz(rondo, {
    server: jobs,
    args: ["--all-tools", "--runs", "0", "--timeout", "500ms", "--jobs", "2", ...OUT],
  });
  expect(foundRows(run)).toMatchObject([
    { kind: "hides-failure", api_answers: [{ request: { path: "/jobs/<<made.0.id>>" }, response: [{ status: 500 }] }] },
    { tool: "job_count", together: [{ tool: "run_jobs" }, { tool: "run_jobs" }] },
    { kind: "hang", first: [{ tool: "new_job" }, { tool: "stop_job" }] },
  ]);
  await expectRowsToHold(run);
}, 120_000);

test("a fault that a refused call has prepared is traced to that call", async () => {
  const locking = server(({ tool, refuse, bug, writes }) => {
    let isLocked = false;
    const pay = ({ sum }) => {
      if (isLocked) process.exit(5);
      isLocked = bug(sum === -1);
      return sum < 0 ? refuse("the sum is negative") : "paid";
    };
    return { pay: tool({ sum: { type: "integer" } }, pay, writes) };
  });
  const run = await fuzz(LISTS_TOOLS, { server: locking, args: ["--all-tools", "--runs", "5", ...OUT] });
  expect(foundRows(run)).toMatchObject([{ kind: "crash", first: [{ tool: "pay", args: { sum: -1 } }] }]);
  await expectRowsToHold(run);
});

test.concurrent.each([
  ["partial-write", "needs a workspace"],
  ["hides-failure", "needs a fake API"],
  ["false-hint", "needs a workspace or a fake API"],
  ["crash", "free_of must be bad-request"],
])("free_of: %s does not pass where it could not fail", async (kind, message) => {
  const fine = server(({ tool }) => ({ fine: tool({}, () => "ok") }));
  const run = await playRondo(`${SCRIPTED}rondo: [{ tool: fine, expect: { free_of: ${kind} } }]`, { server: fine });
  expect(run.stdout + run.stderr).toContain(message);
  expect(run.code).not.toBe(0);
});
