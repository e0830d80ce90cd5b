import { describe, expect, test } from "bun:test";
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { foundRows, fuzz, LISTS_TOOLS, OUT, replay, server } from "../fuzz/support.ts";
import { folder } from "../support/folder.ts";
import { binary, refrain, start } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { LOGGING, logged, read, script, why } from "../support/rondos.ts";
import { playApi, realApi, WRAPPER, wrapperOf } from "./wrapper.ts";

const apisWith = (body) => `apis: { shop: { routes: [{ request: GET /**, response: { body: ${body} } }] } }\n`;
const RECORDED = "apis: { shop: { recording: shop.har, upstream: <<env.UPSTREAM>> } }\n";
const reads = (wanted) => `rondo: [{ tool: send, args: { path: /a }, expect: { equals: 200 ${wanted} } }]\n`;
/** Each row passes only with the answer of its own route. */
const OWN_ROUTE = `rondo:
  - tool: send
    args: { path: /items/<<n>> }
    routes: [{ request: GET /items/<<n>>, response: { body: <<n>>, delay: 5ms } }]
    expect: { equals: 200 <<n>>, rule: size(requests) == 1 }
    echo: got\n`;

function harWith(text) {
  const entry = { request: { method: "GET", url: "http://shop.test/a" }, response: { status: 200, content: { text } } };
  return JSON.stringify({ log: { entries: [entry] } });
}

function counting() {
  let count = 0;
  return realApi(() => ({ json: ++count }));
}

const filesOf = (rondos, more) => ({
  "server.mjs": WRAPPER,
  ...Object.fromEntries(Object.entries(rondos).map(([name, text]) => [`${name}.rondo.yaml`, wrapperOf() + text])),
  ...more,
});

/** Plays in a folder that is there, and counts only this run's starts and calls. */
async function playIn(cwd, args, env) {
  rmSync(join(cwd, "calls.log"), { force: true });
  const run = await play(args, { cwd, env: { ...LOGGING, ...env } });
  return { ...run, ...logged({ cwd }) };
}

describe("load", () => {
  const load = (rondo, ...args) =>
    refrain(["load", "t.rondo.yaml", "--vus", "3", "--iterations", "30", ...args], {
      files: filesOf({ t: `apis: { shop: }\ndata: [{ n: 1 }, { n: 2 }, { n: 3 }, { n: 4 }]\n${rondo}` }),
      env: LOGGING,
    });

  test("gives each user its own APIs", async () => {
    const run = await load(OWN_ROUTE);
    expect([run.code, logged(run).starts.length, logged(run).calls.length]).toEqual([0, 3, 30]);
  });

  test("fails on a request that no route matches", async () => {
    const run = await load("rondo: [{ tool: send, args: { path: /items/<<n>> } }]");
    expect([run.code, run.stdout]).toEqual([1, expect.stringContaining("no route of shop matches GET /items/")]);
  });
});

describe("--reuse-server", () => {
  test("shares a server only among rondos with the same APIs", async () => {
    const [one, two] = ["one", "two"].map((word) => apisWith(word) + reads(word));
    const run = await playIn(folder(filesOf({ a: one, b: two, c: one })), [".", "--reuse-server"]);
    expect([run.code, run.starts.length]).toEqual([0, 2]);
  });

  test("answers each rondo from its own entries in a recording that they share", async () => {
    using api = await counting();
    const cwd = folder(filesOf({ a: RECORDED + reads(1), b: RECORDED + reads(2) }));
    expect((await playIn(cwd, [".", "--reuse-server", "--record-apis"], { UPSTREAM: api.url })).code).toBe(0);
    const run = await playIn(cwd, [".", "--reuse-server"]);
    expect([run.code, run.starts.length, api.seen.length]).toEqual([0, 1, 2]);
  });

  test("keeps apart recordings of one name in two folders", async () => {
    const inFolder = (word) => ({
      [`${word}/t.rondo.yaml`]: `extends: ../base.yaml\n${RECORDED}${reads(word)}`,
      [`${word}/shop.har`]: harWith(word),
    });
    const files = { "server.mjs": WRAPPER, "base.yaml": wrapperOf(), ...inFolder("one"), ...inFolder("two") };
    const run = await playIn(folder(files), [".", "--reuse-server"]);
    expect([run.code, run.starts.length]).toEqual([0, 2]);
  });
});

test.each([
  ["recording", RECORDED, "shop.har", harWith],
  ["route in a base file", "extends: base.yaml\n", "base.yaml", apisWith],
])("--rerun plays the rows again after a change to a %s", async (_, apis, file, textWith) => {
  const cwd = folder(filesOf({ t: `${apis}data: [{ n: one }]\n${reads("<<n>>")}` }, { [file]: textWith("one") }));
  await playIn(cwd, ["t.rondo.yaml", "--report", "tap=first.tap"]);
  const same = await playIn(cwd, ["t.rondo.yaml", "--rerun", "first.tap"]);
  writeFileSync(join(cwd, file), textWith("two"));
  const changed = await playIn(cwd, ["t.rondo.yaml", "--rerun", "first.tap"]);
  expect([same.code, same.calls.length, changed.code, changed.calls.length]).toEqual([0, 0, 1, 1]);
});

test("--watch plays again when a recording comes, and when it changes", async () => {
  const run = start(["t.rondo.yaml", "--watch", "--report", "json=last.json"], {
    files: filesOf({ t: RECORDED + reads("one") }),
  });
  using _ = { [Symbol.dispose]: () => run.child.kill("SIGTERM") };
  const codes = [];
  for (const text of [undefined, "one", "two"]) {
    if (text) {
      writeFileSync(join(run.cwd, ".draft"), harWith(text));
      renameSync(join(run.cwd, ".draft"), join(run.cwd, "shop.har"));
    }
    await run.stderr.until("Ctrl-C ends it\n");
    run.stderr.text = "";
    codes.push(JSON.parse(read(run, "last.json")).exit_code);
  }
  expect(codes).toEqual([2, 0, 1]);
});

test("the requests of a probe of --coverage fail nothing, also where they come after its answer", async () => {
  const careless = server(({ tool, refuse }) => ({
    get: {
      ...tool({ id: { type: "string" } }),
      async run({ id }) {
        const { status } = await fetch(`${process.env.API}/items/${id}`);
        if (status === 200) return "found";
        process.stdin.prependOnceListener("end", () => fetch(`${process.env.API}/report`));
        return refuse("id is not valid");
      },
    },
  }));
  const rondo = `apis: { shop: { routes: [{ request: GET /items/a, response: {} }] } }
rondo: [{ tool: get, args: { id: a }, expect: { equals: found } }]`;
  const run = await playApi(rondo, { server: careless, args: ["--coverage"] });
  expect([run.code, run.calls.length > 1, run.cases.map(why).join("")]).toEqual([0, true, ""]);
});

test("isolate: row replays what each row's own server was answered", async () => {
  using api = await counting();
  const rondo = `${RECORDED}isolate: row
data: [{ first: 1, second: 2 }, { first: 3, second: 4 }, { first: 5, second: 6 }]
before: [{ tool: send, args: { path: /a }, echo: opened }]
rondo:
  - { tool: send, args: { path: /a }, expect: { equals: 200 <<second>> } }
  - { assert: opened == "200 " + string(first) }`;
  const cwd = folder(filesOf({ t: rondo }));
  expect((await playIn(cwd, [".", "--record-apis"], { UPSTREAM: api.url })).code).toBe(0);
  for (const args of [[], ["--jobs", "3"], ["--row", "2"]])
    expect([args, (await playIn(cwd, [".", ...args])).code]).toEqual([args, 0]);
  expect(api.seen.length).toBe(6);
});

describe("a program that asks its API as it starts", () => {
  const ASKS = `await fetch(process.env.API + "/a").then((response) => response.ok || process.exit(1));\n${WRAPPER}`;
  const ANSWERING = [
    ["a route", apisWith("one")],
    ["a recording", RECORDED],
  ];
  const folderWith = (apis) =>
    folder(filesOf({ t: apis + reads("one") }, { "server.mjs": ASKS, "shop.har": harWith("one") }));

  test.each(ANSWERING)("is answered from %s under lock and diff", async (_, apis) => {
    const cwd = folderWith(apis);
    for (const args of [["lock"], ["lock", "--check"], ["diff"]]) {
      const { code, stderr } = await refrain([...args, "t.rondo.yaml"], { cwd });
      expect(code, `${args} ${stderr}`).toBe(0);
    }
  });

  test.each(["lock", "diff"])("fails %s where nothing answers", async (command) => {
    const { code, stderr } = await refrain([command, "t.rondo.yaml"], { cwd: folderWith("apis: { shop: }\n") });
    expect([code, stderr]).toEqual([3, expect.stringContaining("during the start, no route of shop matches GET /a")]);
  });

  test.each(ANSWERING)("is answered from %s in a workspace's setup, under seed and play", async (_, apis) => {
    const script = 'fetch(process.argv[1]).then((got) => got.text()).then((text) => fs.writeFileSync("got", text))';
    const setup = [["node", "-e", script, "<<apis.shop.url>>/a"]];
    const cwd = folderWith(`${apis}workspace: ${JSON.stringify({ setup })}\n`);
    const seeded = await refrain(["seed", "t.rondo.yaml"], { cwd, env: { TMPDIR: folder() } });
    expect([seeded.code, seeded.stderr]).toEqual([0, expect.stringContaining("the fake APIs end with this command")]);
    expect(readFileSync(join(seeded.stdout.trim(), "got"), "utf8")).toBe("one");
    expect((await playIn(cwd, ["t.rondo.yaml"])).code).toBe(0);
  });
});

test("serve answers each call from its own routes, also where calls overlap, and from a recording", async () => {
  const own = `apis: { shop: }\nparams: [{ name: n, required: true }]\nreturn: got\n${OWN_ROUTE}`;
  const rondos = { own, recorded: RECORDED + reads("one"), unmatched: `apis: { shop: }\n${reads("one")}` };
  const cwd = folder(filesOf(rondos, { "shop.har": harWith("one") }));
  const client = new Client({ name: "host", version: "1" });
  await using _ = { [Symbol.asyncDispose]: () => client.close() };
  await client.connect(new StdioClientTransport({ command: binary, args: ["serve", "."], cwd, env: process.env }));
  const call = async (name, args) => {
    const { isError = false, content } = await client.callTool({ name, arguments: args });
    return [isError, content[0].text];
  };
  const words = ["a", "b", "c"];
  expect(await Promise.all(words.map((n) => call("own", { n })))).toEqual(words.map((n) => [false, `200 ${n}`]));
  expect(await call("recorded")).toEqual([false, expect.any(String)]);
  expect(await call("unmatched")).toEqual([true, expect.stringContaining("no route of shop matches GET /a")]);
});

describe("fuzz", () => {
  const SHOP = server(({ tool, refuse, bug, writes }) => {
    // It copes with an API that fails, so that each tool has just the one bug.
    const get = async (path) => {
      try {
        const response = await fetch(process.env.API + path, { headers: { authorization: "Bearer tk-5Zx81Qw72Er63" } });
        const data = JSON.parse((await response.text()) || "{}");
        return { ok: response.ok, status: response.status, json: () => data };
      } catch {
        return { ok: false, status: "unavailable" };
      }
    };
    const opened = new Set();
    return {
      // It breaks only behind an answer that a step's route gives.
      price: tool({ count: { type: "integer" } }, async ({ count }) => {
        const response = await get(`/prices/${count}`);
        if (!response.ok) return refuse("there is no such price");
        if (bug((await response.json()).cents * count < 0)) process.exit(1);
        if (process.env.MENDED) await get("/audit");
        return "priced";
      }),
      // It breaks only on a 404.
      stock: tool({ shelf: { type: "integer" } }, async ({ shelf }) => {
        const { ok, status } = await get(`/shelves/${shelf}`);
        if (!bug(status === 404)) return ok ? "stocked" : refuse("there is no such shelf");
        console.error("no shelf for tk-5Zx81Qw72Er63");
        process.exit(1);
      }),
      sound: tool({ shelf: { type: "integer" } }, async ({ shelf }) => {
        if (shelf === 7) return String((await get("/shelves/7")).status);
        if (!opened.has("log")) process.stdin.prependOnceListener("end", () => get("/log"));
        opened.add("log");
        return String((await get(`/shelves/${shelf}`)).status);
      }),
      open: tool(
        {},
        async () => {
          const id = `cart-${process.pid}`;
          opened.add(id);
          return (await get("/carts")).ok ? JSON.stringify({ id }) : refuse("no cart is left");
        },
        writes,
      ),
      // It follows a link, which holds the API's own address.
      fill: tool({ id: { type: "string" }, count: { type: "integer" } }, async ({ id, count }) => {
        if (!opened.has(id)) return refuse("there is no such cart");
        const { next } = (await get(`/carts/${id}`)).json?.() ?? {};
        const page = next && (await fetch(next).catch(() => undefined));
        if (bug(page?.ok && count < 0)) process.exit(1);
        return page?.ok ? "filled" : refuse("the cart has no page");
      }),
    };
  });
  const RONDO = `${wrapperOf()}apis: { shop: { routes: [{ request: GET /shelves/7, response: {} }] } }
rondo:
  - tool: price
    args: { count: 2 }
    routes: [{ request: GET /prices/*, response: { json: { cents: 5 } } }]
  - { tool: stock, args: { shelf: 7 } }
  - { tool: sound, args: { shelf: 7 } }
  - { tool: open, routes: [{ request: GET /carts, response: {} }], grab: id, echo: cart }
  - tool: fill
    args: { id: <<cart>>, count: 1 }
    routes:
      - { request: GET /carts/<<cart>>, response: { json: { next: <<apis.shop.url>>/page } } }
      - { request: GET /page, response: {} }`;
  const search = (...args) => fuzz(RONDO, { server: SHOP, args: ["--runs", "10", ...args] });

  test("takes a request with no answer for no finding, and says where the search may have stayed shallow", async () => {
    const run = await search("--tool", "sound");
    expect([run.code, run.found("sound")]).toEqual([0, []]);
    expect(run.stderr.match(/no answer to some requests of .*/g)).toEqual([expect.stringContaining(" of sound, so")]);
  });

  test("takes no value of its own for a credential, though the server sends it on as one", async () => {
    const login = server(({ tool, bug }) => ({
      login: tool({ word: { type: "string" } }, async ({ word }) => {
        const body = JSON.stringify({ password: word });
        await fetch(`${process.env.API}/login`, { method: "POST", body }).catch(() => {});
        return bug(word.length > 40) ? process.exit(1) : "the login failed";
      }),
    }));
    const run = await fuzz(`${wrapperOf()}apis: { shop: }\n${LISTS_TOOLS}`, { server: login, args: OUT });
    expect(foundRows(run).map(({ args }) => args.word.length)).toEqual([41]);
  });

  test("answers from a recording, and writes its token into no row", async () => {
    const guarded = server(({ tool, bug }) => ({
      count: tool({ n: { type: "integer" } }, async ({ n }) => {
        const token = await fetch(`${process.env.API}/a`)
          .then((got) => got.ok && got.text())
          .catch(() => false);
        if (!token) return "the login failed";
        await fetch(`${process.env.API}/items`, { headers: { authorization: `Bearer ${token}` } }).catch(() => {});
        return bug(n < 0) ? process.exit(1) : "counted";
      }),
    }));
    const files = { "shop.har": harWith("tk-5Zx81Qw72Er63") };
    const run = await fuzz(wrapperOf() + RECORDED + LISTS_TOOLS, { server: guarded, files, args: OUT });
    expect(run.found("count")).toEqual([["crash", { n: -1 }]]);
    expect(run.stderr + read(run, "found.jsonl")).not.toMatch(/warning|5Zx81Qw72Er63/);
    expect([(await replay(run)).code, (await replay(run, { MENDED: "1" })).code]).toEqual([1, 0]);
  });

  test("gives a call its step's routes, and writes a rondo that fails until the server is mended", async () => {
    const run = await search(...OUT, "--jobs", "2");
    expect(foundRows(run).map(({ tool, kind }) => `${tool} ${kind}`)).toEqual([
      "price crash",
      "stock crash",
      "fill crash",
    ]);
    expect(run.stderr).toContain("requests of sound and stock, so");
    expect(run.stderr).not.toContain("warning");
    expect(run.stdout + read(run, "found.jsonl")).not.toContain("5Zx81Qw72Er63");
    const broken = await replay(run);
    expect(broken.cases.map(why)).toEqual(Array(3).fill(expect.stringContaining("exited with code 1")));
    const mended = await replay(run, { MENDED: "1" }, "--strict");
    expect([mended.code, mended.statuses]).toEqual([0, ["passed", "passed", "passed"]]);
  });
});

const UUIDS = ["3f2b8c1e-7a4d-4e9b-b1c6-9d0e5f7a2c41", "a81d4c07-52e9-4b3f-8c6a-1e7b9f30d5a2"];
/** It asks for the item under $KEY, if that is set, and for a token of $SCOPE once. Its output never changes. */
const FETCHER = script(() => {
  const { API, KEY, SCOPE = process.argv[2] ?? "read" } = process.env;
  let token = null;
  const login = (scope) =>
    fetch(`${API}/oauth`, { method: "POST", body: new URLSearchParams({ grant_type: "client_credentials", scope }) });
  return {
    find: {
      async run({ key }) {
        await fetch(`${API}/items?item_key=${process.argv[2] ?? KEY ?? key}`);
        return "found";
      },
    },
    private: {
      async run({ scope }) {
        if (!scope && SCOPE !== "none") token ??= login(SCOPE);
        await (scope ? login(scope) : token);
        return "found";
      },
    },
  };
});
const OPEN = "apis: { shop: { routes: [{ request: { path: /** }, response: {} }] } }\n";
const fetching = (rondos, more) => folder(filesOf(rondos, { "server.mjs": FETCHER, ...more }));
const failures = (run) => [run.code, ...run.cases.map(why).filter(Boolean)];

describe("a random value under a parameter named …key", () => {
  const finds = (key) => `rondo: [{ tool: find, args: { key: ${key} } }]\n`;

  test("is held to its baseline and to the reference's, where the step's arguments have it", async () => {
    const cwd = fetching({ t: OPEN + finds(UUIDS[0]) });
    await playIn(cwd, [".", "--update"]);
    expect(read({ cwd }, "t.rondo.yaml.snap")).toContain(UUIDS[0]);
    expect(failures(await playIn(cwd, ["."]))).toEqual([0]);
    expect(failures(await playIn(cwd, ["."], { KEY: UUIDS[1] }))).toEqual([
      1,
      "the requests differ from their baseline",
    ]);
    const against = await playIn(cwd, [".", "--against", `node server.mjs ${UUIDS[1]}`]);
    expect(failures(against)).toEqual([1, "the requests differ from the reference's"]);
  });

  test("is held to its baseline inside together too", async () => {
    const cwd = fetching({
      t: `${OPEN}rondo: [{ together: [${UUIDS.map((key) => `{ tool: find, args: { key: ${key} } }`)}] }]`,
    });
    await playIn(cwd, [".", "--update"]);
    expect(failures(await playIn(cwd, ["."]))).toEqual([0]);
    for (const key of UUIDS) expect(read({ cwd }, "t.rondo.yaml.snap")).toContain(key);
  });

  test("tells the entries of a recording apart, and stays in their answers", async () => {
    using api = await realApi(({ url }) => ({ json: { self: url } }));
    const rondo = `${RECORDED}data: [{ key: ${UUIDS[0]} }, { key: ${UUIDS[1]} }]\n${finds("<<key>>")}`;
    const cwd = fetching({ t: rondo });
    await playIn(cwd, [".", "--record-apis"], { UPSTREAM: api.url });
    const recorded = read({ cwd }, "shop.har");
    expect(recorded).not.toContain("stand-in");
    const { log } = JSON.parse(recorded);
    const saved = JSON.stringify({ log: { entries: log.entries.map(({ _refrain, ...entry }) => entry) } });
    for (const har of [recorded, saved]) {
      writeFileSync(join(cwd, "shop.har"), har);
      expect(failures(await playIn(cwd, ["."]))).toEqual([0]);
      const changed = await playIn(cwd, [".", "--row", "2"], { KEY: UUIDS[1].replace("1e7b", "0000") });
      expect(failures(changed)).toEqual([1, "no route or recorded entry of shop matches GET /items"]);
    }
  });

  test.each([
    ["the server's own", finds("x"), [], { KEY: UUIDS[0] }],
    ["a listed secret", `keys: { k: ${UUIDS[0]} }\nsecrets: [k]\n${finds("<<k>>")}`, [], {}],
    ["from a variable", finds("<<env.MAPS>>"), [], { MAPS: UUIDS[0] }],
    ["from -e", finds("<<k>>"), ["-e", `k=${UUIDS[0]}`], {}],
    ["from a file", `keys: { f: key.txt }\n${finds("<<f | file>>")}`, [], {}],
  ])("is stored nowhere if it is %s", async (_, rondo, args, env) => {
    using api = await realApi(({ url }) => ({ json: { self: url } }));
    const cwd = fetching({ t: RECORDED + rondo }, { "key.txt": UUIDS[0] });
    const run = await playIn(cwd, [".", "--record-apis", "--update", ...args], { UPSTREAM: api.url, ...env });
    expect(failures(run)).toEqual([0]);
    for (const file of ["shop.har", "t.rondo.yaml.snap"]) expect(read(run, file)).not.toContain(UUIDS[0].slice(-12));
  });
});

describe("token requests", () => {
  const ROWS = `${OPEN}data: [{ scope: "", n: 1 }, { scope: "", n: 2 }, { scope: admin, n: 3 }, { scope: "", n: 4 }]
case: <<n>>
rondo: [{ tool: private, args: { scope: <<scope>> } }]`;
  const WAYS = [[], ["--jobs", "3"], ["--row", "2"], ["--shard", "1/2"], ["--shard", "2/2"]];
  const CHANGED = [1, "a token request differs from those of the baseline"];

  test("are held to their baseline, whichever rows are played", async () => {
    const cwd = fetching({ t: ROWS });
    await playIn(cwd, [".", "--update", "--jobs", "2"]);
    for (const args of WAYS) {
      expect([args, failures(await playIn(cwd, [".", ...args]))]).toEqual([args, [0]]);
      expect([args, failures(await playIn(cwd, [".", ...args], { SCOPE: "write" }))]).toEqual([args, CHANGED]);
    }
  });

  test("that stop coming fail a whole run", async () => {
    const cwd = fetching({ t: `${OPEN}rondo: [{ tool: private }]` });
    await playIn(cwd, [".", "--update"]);
    const run = await playIn(cwd, ["."], { SCOPE: "none" });
    expect(failures(run)).toEqual([1, "no token request came, and the baseline has some"]);
  });

  test("fail a rerun and a merge of shards too", async () => {
    const cwd = fetching({ t: ROWS });
    await playIn(cwd, [".", "--update"]);
    const changed = (...args) => playIn(cwd, [".", ...args], { SCOPE: "write" });
    await changed("--report", "tap=first.tap");
    expect(failures(await changed("--rerun", "first.tap"))).toEqual(CHANGED);
    for (const shard of [1, 2]) await changed("--shard", `${shard}/2`, "--report", `tap=${shard}.tap`);
    expect((await play(["report", "1.tap", "2.tap"], { cwd })).code).toBe(1);
  });

  test("are replaced by a whole --update, and added to by a filtered one", async () => {
    const cwd = fetching({ t: ROWS });
    const scopes = () => read({ cwd }, "t.rondo.yaml.snap").match(/(?<="scope": ?")\w+/g);
    await playIn(cwd, [".", "--update"]);
    await playIn(cwd, [".", "--update", "--row", "1"], { SCOPE: "write" });
    expect(scopes()).toEqual(["admin", "read", "write"]);
    await playIn(cwd, [".", "--update", "--prune"], { SCOPE: "write" });
    expect([scopes(), failures(await playIn(cwd, ["."]))]).toEqual([["admin", "write"], CHANGED]);
  });

  test("that an earlier rondo has sent on a shared server are in the later one's baseline too", async () => {
    const cwd = fetching({ a: ROWS, b: `${OPEN}rondo: [{ tool: private }]` });
    await playIn(cwd, [".", "--update", "--reuse-server"]);
    expect(failures(await playIn(cwd, ["."]))).toEqual([0]);
    await playIn(cwd, [".", "--update"]);
    expect(failures(await playIn(cwd, [".", "--reuse-server"]))).toEqual([0]);
  });

  test("are held to the reference's, whichever rows are played", async () => {
    const cwd = fetching({ t: ROWS });
    for (const args of [...WAYS.slice(0, 4), ["--ignore-noise"]]) {
      const against = async (scope) =>
        failures(await playIn(cwd, [".", "--against", `node server.mjs ${scope}`, ...args]));
      expect([args, await against("read")]).toEqual([args, [0]]);
      expect([args, await against("write")]).toEqual([args, [1, "the token requests differ from the reference's"]]);
    }
  });
});

test.each([
  ["$.meta.at", 2],
  ["items[*].id", 2],
  ["meta.*", 2],
  ["ids[]", 0],
  ["page[after]", 0],
])("ignore: %s gives exit code %d", async (entry, code) => {
  const run = await playApi(`apis: { shop: { ignore: "${entry}" } }\nrondo: [{ tool: quiet }]`);
  expect([run.code, run.stderr.includes("t.rondo.yaml:2")]).toEqual([code, code === 2]);
});
