import { describe, expect, test } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { play } from "../support/reports.ts";
import { playRondo, read, script, why } from "../support/rondos.ts";
import { playApi, realApi, wrapperOf } from "./wrapper.ts";

const [TOKEN, SECRET, COOKIE] = ["at-9f8e7d6c5b4a3210", "cs-Zx81Qw72Er63", "ck-55aa66bb77cc"];
const APIS = "apis: { shop: { recording: shop.har, upstream: <<env.UPSTREAM>>, ignore: [nonce] } }\n";
const RONDO = `${wrapperOf({ CLIENT_SECRET: "<<env.CLIENT_SECRET>>" })}${APIS}data: t.csv
rondo:
  - { name: read, tool: private, args: { path: /items?nonce=<<env.NONCE>> }, expect: { equals: 200 <<before>> } }
  - { name: write, tool: private, args: { method: POST, path: /items, json: { n: <<n>>, nonce: <<env.NONCE>> } }, expect: { contains: "201" } }
  - { name: reread, tool: private, args: { path: /items }, expect: { equals: 200 <<n>> } }`;
const TABLE = "n,before\n1,0\n2,1\n3,2\n4,3\n";

/** It counts its items, for those who have its token. */
function shop(start = 0) {
  const state = { items: start };
  const answer = ({ method, url, headers, body }) => {
    if (url === "/token")
      return body.includes(SECRET)
        ? { json: { access_token: TOKEN, next_page_token: "p2" }, headers: { "set-cookie": `id=${COOKIE}` } }
        : { status: 401, json: {} };
    if (headers.authorization !== `Bearer ${TOKEN}`) return { status: 401, json: {} };
    return method === "POST" ? { status: 201, json: ++state.items } : { json: state.items };
  };
  return realApi(answer).then((api) => Object.assign(api, { state }));
}

const recording = (api) => ({ UPSTREAM: api.url, CLIENT_SECRET: SECRET, NONCE: crypto.randomUUID() });
const record = (api, rondo = RONDO, args = []) =>
  playApi(rondo, { files: { "t.csv": TABLE }, args: ["--record-apis", ...args], env: recording(api) });
const recordAgain = ({ cwd }, api, ...args) =>
  play(["t.rondo.yaml", "--record-apis", ...args], { cwd, env: recording(api) });
const replay = ({ cwd }, ...args) =>
  play(["t.rondo.yaml", ...args], { cwd, env: { CLIENT_SECRET: "none", NONCE: "other" } });
const entriesOf = (run) => JSON.parse(read(run, "shop.har")).log.entries;

describe("a recording", () => {
  test("replays reads around writes, and a token that was fetched once, however the rows are played", async () => {
    using api = await shop();
    const run = await record(api, RONDO, ["--jobs", "4", "--update"]);
    expect([run.code, entriesOf(run).length]).toEqual([0, 13]);
    const sent = api.seen.length;
    for (const args of [
      [],
      ["--row", "3"],
      ["--jobs", "4"],
      ["--shard", "2/2"],
      ["--repeat", "2"],
      ["--against", "node server.mjs"],
    ]) {
      const again = await replay(run, ...args);
      expect([args, again.code, again.cases.map(why).join("")]).toEqual([args, 0, ""]);
    }
    expect((await replay(run, "--snapshot")).cases.map(why)).toEqual(["", "", "", ""]);
    expect(api.seen.length).toBe(sent);
  });

  test("finds a row again that has moved", async () => {
    using api = await shop();
    const run = await record(api);
    writeFileSync(join(run.cwd, "t.csv"), "n,before\n4,3\n2,1\n1,0\n");
    expect((await replay(run)).code).toBe(0);
    writeFileSync(join(run.cwd, "t.csv"), "n,before,note\n3,2,a\n2,1,b\n");
    expect((await replay(run)).code).toBe(0);
  });

  test("holds no request header, cookie or secret, and keeps a token for paging", async () => {
    using api = await shop();
    const run = await record(api);
    const text = read(run, "shop.har");
    for (const secret of [TOKEN, SECRET, COOKIE, "Bearer"]) expect(text).not.toContain(secret);
    expect(
      JSON.parse(entriesOf(run).find(({ request }) => request.url.endsWith("/token")).response.content.text),
    ).toEqual({
      access_token: expect.stringMatching(/^stand-in-/),
      next_page_token: "p2",
    });
  });

  test("stays as it is where the answers do, also from another address", async () => {
    using api = await shop();
    using other = await shop();
    const run = await record(api);
    const before = read(run, "shop.har");
    expect((await recordAgain(run, other)).code).toBe(0);
    other.state.items = 0;
    expect((await recordAgain(run, other, "--row", "1")).code).toBe(0);
    expect(read(run, "shop.har")).toBe(before);
  });

  test("loses nothing to a filtered or a failed run, and drops what a whole one does not need", async () => {
    using api = await shop();
    const run = await record(api);
    const before = read(run, "shop.har");
    const failed = await recordAgain(run, api);
    expect([failed.code, read(run, "shop.har")]).toEqual([1, before]);
    expect(failed.stderr).toContain("keeps its earlier answer");
    api.state.items = 2;
    expect((await recordAgain(run, api, "--row", "3")).code).toBe(0);
    expect((await replay(run)).code).toBe(0);
    api.state.items = 0;
    writeFileSync(join(run.cwd, "t.csv"), "n,before\n1,0\n");
    expect([(await recordAgain(run, api)).code, entriesOf(run).length]).toEqual([0, 4]);
  });

  test("keeps the entries of another table, and of a row whose place a new one has taken", async () => {
    using api = await shop();
    const run = await record(api);
    writeFileSync(join(run.cwd, "more.csv"), "n,before\n5,4\n");
    expect((await recordAgain(run, api, "--data", "more.csv")).code).toBe(0);
    writeFileSync(join(run.cwd, "t.csv"), TABLE.replace("\n", "\n6,5\n"));
    expect((await recordAgain(run, api, "--row", "1")).code).toBe(0);
    expect([(await replay(run)).code, (await replay(run, "--data", "./more.csv")).code]).toEqual([0, 0]);
  });

  test("holds none of a request's credentials, wherever they stand, though the API hands them back", async () => {
    using api = await realApi((request) => ({ json: { echo: JSON.stringify(request) } }));
    const json = {
      password: "LIVE1abcdefg",
      url: "https://bob:LIVE2abcdefg@git.test/?token=LIVE3abcdefg",
      vars: [{ key: "DB_PASSWORD", value: "LIVE4abcdefg" }],
    };
    const headers = {
      authorization: "Bearer LIVE5abcdefg",
      cookie: "a=1; id=LIVE6abcdefg",
      "x-api-key": "LIVE7abcdefg",
    };
    const each = [
      { method: "POST", path: "/a?key=LIVE8abcdefg&sig=LIVE9abcdefg", json, headers },
      { method: "POST", path: "/b", body: "<login><password>LIVE0abcdefg</password></login>" },
    ];
    const run = await playApi(`${APIS}rondo: [{ tool: send, args: ${JSON.stringify({ each })} }]`, {
      args: ["--record-apis", "--update"],
      env: recording(api),
    });
    expect(JSON.stringify(api.seen).match(/LIVE/g)).toHaveLength(10);
    expect(
      read(run, "shop.har") + read(run, "t.rondo.yaml.snap") + read(run, "t.rondo.yaml").split("result:")[1],
    ).not.toContain("LIVE");
    expect((await replay(run, "--snapshot")).code).toBe(0);
  });

  test("fails a step whose recorded write does not come", async () => {
    using api = await shop();
    const run = await record(api);
    writeFileSync(
      join(run.cwd, "server.mjs"),
      read(run, "server.mjs").replace("token ??=", 'if (request.method) return "201";\n$&'),
    );
    expect(why((await replay(run, "--row", "2")).cases[0])).toBe("the recorded request POST /items did not come");
  });

  test("leads a link to the upstream back to the origin", async () => {
    using api = await realApi(({ headers }) => ({ json: 1, headers: { link: `http://${headers.host}/next` } }));
    const rondo = `${wrapperOf({ API: "https://shop.test" })}${APIS.replace("ignore", "origin: https://shop.test, ignore")}
rondo: [{ tool: send, args: { path: /a }, expect: { equals: "200 https://shop.test/next 1" } }]`;
    const run = await record(api, rondo);
    expect([run.code, (await replay(run)).code]).toEqual([0, 0]);
  });

  test("fails a request that it lacks, and says how the nearest entry differs", async () => {
    using api = await shop();
    const run = await record(api);
    writeFileSync(join(run.cwd, "t.csv"), "n,before\n9,0\n");
    const again = await replay(run);
    expect(why(again.cases[0])).toContain("no route or recorded entry of shop matches POST /items");
    expect(JSON.stringify(again.cases[0])).toContain("it differs in json.n");
  });

  test("stores bodies decoded, keeps a link on the fake, and leaves to a route what that matches", async () => {
    using api = await realApi(({ url, headers }) =>
      url === "/v1/zipped"
        ? {
            body: Bun.gzipSync("plain"),
            headers: { "content-encoding": "gzip", link: `<http://${headers.host}/v1/next>` },
          }
        : { body: Buffer.from([0xff, 0xfe, 0]) },
    );
    const rondo = `apis: { shop: { recording: shop.har, upstream: "${api.url}/v1/", routes: [{ request: GET /own, response: {} }] } }
rondo:
  - { tool: send, args: { path: /zipped }, expect: { equals: "200 <<<apis.shop.url>>/next> plain" } }
  - { tool: send, args: { each: [{ path: /own }, { path: /bytes }] } }`;
    const run = await playApi(rondo, { args: ["--record-apis"] });
    expect([run.cases.map(why), api.seen.map(({ url }) => url)]).toEqual([
      ["", ""],
      ["/v1/zipped", "/v1/bytes"],
    ]);
    expect(entriesOf(run).map(({ response }) => response.content)).toMatchObject([
      { text: "plain" },
      { text: "//4A", encoding: "base64" },
    ]);
    expect((await replay(run)).cases.map(why)).toEqual(["", ""]);
  });
});

describe("what is recorded, replays:", () => {
  const NODE_HTTP = `import { request } from "node:http"; import { gzipSync } from "node:zlib";
const send = (path, options, body) => new Promise((done) => request(process.env.API + path, options, async (answer) =>
  done(answer.statusCode + " " + (await answer.toArray()).join(""))).on("error", () => done("failed")).end(body));`;
  const server = (run) => `${NODE_HTTP}\n${script(`() => ({ go: { run: ${run} } })`)}`;
  const cases = {
    "a 304": [`() => send("/a", { method: "POST" })`, () => ({ status: 304, body: "" }), "304 "],
    "a packed body": [
      `() => send("/a", { method: "PUT", headers: { "content-encoding": "gzip" } }, gzipSync("x".repeat(99), { level: process.env.UPSTREAM ? 0 : 9 }))`,
      () => ({ json: 1 }),
      "200 1",
    ],
    "the workspace's path": [`() => send("/a", { method: "PUT" }, process.cwd())`, () => ({ json: 1 }), "200 1"],
    "an id under the name key": [
      `() => send("/a?key=PLATFORM-1231")`,
      ({ url }) => ({ body: url.slice(7) }),
      "200 PLATFORM-1231",
    ],
  };
  test.each(Object.keys(cases))("%s", async (name) => {
    const [run, answer, output] = cases[name];
    using api = await realApi(answer);
    const own = wrapperOf({}, { args: ["<<rondo_dir>>/server.mjs"], cwd: "<<workspace>>" });
    const rondo = `${own}${APIS}workspace: { files: { a: b } }\nrondo: [{ tool: go, expect: { equals: "${output}" } }]`;
    const recorded = await playApi(rondo, { server: server(run), args: ["--record-apis"], env: recording(api) });
    expect([recorded.cases.map(why), (await replay(recorded)).cases.map(why)]).toEqual([[""], [""]]);
  });

  test("but a GET with a body is not passed on without it", async () => {
    using api = await realApi(() => ({ json: 1 }));
    const options = {
      server: server('() => send("/a", { headers: { "content-length": 2 } }, "{}")'),
      args: ["--record-apis"],
      env: recording(api),
    };
    expect(why((await playApi(`${APIS}rondo: [{ tool: go }]`, options)).cases[0])).toContain("cannot record GET /a");
    expect(api.seen).toEqual([]);
  });

  test("but a method that cannot be read fails its step", async () => {
    const run = await playApi("apis: { shop: {} }\nrondo: [{ tool: go, expect: { requests: [] } }]", {
      server: server('() => send("/a", { method: "LIST" })'),
    });
    expect(why(run.cases[0])).toBe("the server sent a request that the fake API cannot read");
  });

  test("the starts of two servers, each with its own answer", async () => {
    using api = await realApi(({ headers }) => ({ body: headers["x-who"] }));
    const source = `${NODE_HTTP}\nconst me = await send("/me", { headers: { "x-who": process.argv[2] } });\n${script("() => ({ go: { run: () => me } })")}`;
    const serverOf = (who) => `${who}: { command: node, args: [server.mjs, ${who}], env: { API: <<apis.shop.url>> } }`;
    const stepOf = (who) => `{ tool: go, server: ${who}, expect: { equals: 200 ${who} } }`;
    const rondo = `servers: { ${["ann", "bob"].map(serverOf)} }\n${APIS}rondo: [${["ann", "bob"].map(stepOf)}]`;
    const run = await playRondo(rondo, { server: source, args: ["--record-apis"], env: recording(api) });
    expect([run.code, (await replay(run)).code]).toEqual([0, 0]);
  });
});

test.each([
  '{"token":"LIVE1abcdefg"}\n{}',
  ')]}\'{"api_key": "LIVE1abcdefg"}',
  JSON.stringify({ a: '{"password":"LIVE1abcdefg"}' }),
  "access_token=LIVE1abcdefg&b=1",
])("the credential in the answer %j gets a stand-in", async (body) => {
  using api = await realApi(() => ({ body }));
  const run = await record(api, `${APIS}rondo: [{ tool: send, args: { path: /a }, expect: { contains: stand-in } }]`);
  expect([run.code, read(run, "shop.har").includes("LIVE")]).toEqual([0, false]);
});

test("a skipped step keeps its entries, and a write that its step sends no more goes", async () => {
  using api = await realApi(() => ({ json: { runners_token: "LIVE1abcdefg" } }));
  const rondo = (when, method) => `${wrapperOf()}${APIS}rondo:
  - { name: read, tool: send, when: "${when}", args: { path: /a } }
  - { name: write, tool: send, args: { path: /b, method: ${method} } }`;
  const run = await record(api, rondo(true, "POST"));
  writeFileSync(join(run.cwd, "t.rondo.yaml"), rondo(false, "GET"));
  expect(why((await replay(run)).cases[1])).toContain("GET /b");
  expect((await recordAgain(run, api)).code).toBe(0);
  expect(entriesOf(run).map(({ request }) => request.method + request.url.slice(-2))).toEqual(["GET/a", "GET/b"]);
});

test("a HAR that a browser has saved answers any row", async () => {
  const entry = (url, status, content, more) => ({
    request: { method: "GET", url, headers: [{ name: "cookie", value: "a=b" }], ...more },
    response: {
      status,
      headers: [
        { name: "Content-Encoding", value: "br" },
        { name: ":status", value: "200" },
        { name: "X-Page", value: "7" },
      ],
      content,
    },
  });
  const entries = [
    entry("https://ads.test/user", 200, { text: "advert" }),
    entry("https://shop.test/user", 0, {}),
    entry("https://shop.test/user", 304, {}),
    entry("https://shop.test/user", 200, { text: btoa("ann"), encoding: "base64" }),
    entry(
      "https://shop.test/find?b=2&a=1",
      200,
      { text: "found" },
      { method: "POST", postData: { mimeType: "application/json", text: '{ "y": 1, "x": 2 }' } },
    ),
    entry("https://shop.test/big", 200, { size: 9 }),
  ];
  const run = await playApi(
    `apis: { shop: { recording: shop.har, upstream: "https://shop.test" } }
rondo:
  - { tool: send, args: { path: /user }, expect: { equals: 200 7 ann } }
  - { tool: send, args: { method: POST, path: "/find?a=1&b=2", json: { x: 2, y: 1 } }, expect: { equals: 200 7 found } }
  - { tool: send, when: n == "2", args: { path: /big } }`,
    { table: "n\n1\n2\n", files: { "shop.har": `\ufeff${JSON.stringify({ log: { entries } })}` } },
  );
  expect(run.cases.map(why)).toEqual(["", "the entry for GET /big was saved without its body"]);
});

test("an API that cannot be reached fails the step, and no file is written", async () => {
  const api = await realApi(() => ({}));
  api[Symbol.dispose]();
  const run = await playApi(`${APIS}rondo: [{ tool: send, args: { path: /a } }]`, {
    args: ["--record-apis"],
    env: recording(api),
  });
  expect(why(run.cases[0])).toContain("cannot record GET /a from");
  expect(existsSync(join(run.cwd, "shop.har"))).toBe(false);
});

const QUIET = "rondo: [{ tool: quiet }]";

test.each([
  [APIS, [], {}, "the recording shop.har does not exist"],
  [APIS, ["--dry-run"], {}, "the recording shop.har does not exist"],
  [APIS, [], { "shop.har": `{"log": ${TOKEN}` }, "it is not JSON"],
  [APIS, ["--record-apis"], { "shop.har": "{}" }, "it is no HAR 1.2 file"],
  ["apis: { shop: { recording: shop.har } }\n", ["--record-apis"], {}, "needs an upstream or an origin for shop"],
  ["apis: { shop: {} }\n", ["--record-apis"], {}, "no API has a recording"],
  [APIS, ["--record-apis", "--repeat", "2"], {}, "--record-apis cannot be used with --repeat"],
  [APIS, ["--record-apis", "--shard", "1/2"], {}, "--record-apis cannot be used with --shard"],
  [APIS, ["--record-apis", "--against", "node server.mjs"], {}, "--record-apis cannot be used with --against"],
])("%j with %j and %j is refused before any start", async (apis, args, files, message) => {
  const run = await playApi(apis + QUIET, { args, files, env: { UPSTREAM: "http://127.0.0.1:9" } });
  expect(run.stderr).toContain(message);
  expect(run.stderr).not.toContain(TOKEN);
  expect([run.code, run.starts]).toEqual([2, []]);
});
