import { describe, expect, test } from "bun:test";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { read, script, why } from "../support/rondos.ts";
import { playApi, WRAPPER, wrapperOf } from "./wrapper.ts";

const SHOP = `apis:
  shop:
    routes:
      - { request: GET /user, response: { json: { id: 1 } } }
      - { request: GET /flaky, response: [{ status: 429 }, { body: fine }] }
`;
const problemOf = (one) => one.steps.flatMap((step) => step.problems ?? [])[0];

describe("a request matches", () => {
  test.each([
    ["GET /a/*/c", { path: "/a/b/c" }, true],
    ["GET /a/*/c", { path: "/a/b%2Fd/c" }, true],
    ["GET /a/*/c", { path: "/a/b/d/c" }, false],
    ["GET /a/*", { path: "/a/" }, false],
    ["GET /a/**/c", { path: "/a/b/c/d/c" }, true],
    ["GET /a/**", { path: "/a" }, true],
    ["GET /a/b%2Fc", { path: "/a/b%2fc" }, true],
    ["GET /a/b/c", { path: "/a/b%2Fc" }, false],
    ["get /é x", { path: "/%C3%A9%20x" }, true],
    ["GET /a/%2A", { path: "/a/b" }, false],
    ["GET /a?page=2", { path: "/a?per=5&page=2" }, true],
    ["GET /a?page=2", { path: "/a?page=3" }, false],
    ["POST /a", { path: "/a" }, false],
    [{ query: { page: 2, all: true, tag: ["x", "y"] } }, { path: "/a?page=2&all=true&tag=x&tag=y" }, true],
    [{ query: { tag: "x" } }, { path: "/a?tag=x&tag=y" }, false],
    [{ headers: { "X-Team": 7 } }, { path: "/a", headers: { "x-team": "7" } }, true],
    [{ json: { a: { b: 1 } } }, { method: "PUT", path: "/a", json: { a: { b: 1, c: 2 } } }, true],
    [{ json: { a: 1 } }, { method: "PUT", path: "/a", json: { a: "1" } }, false],
    [{ json: { a: 1 } }, { path: "/a" }, false],
    [{ form: { n: 1 } }, { method: "POST", path: "/a", form: { n: "1", m: "2" } }, true],
    [{ body: "x y" }, { method: "POST", path: "/a", body: "x y" }, true],
    [{ body: "x" }, { method: "POST", path: "/a", body: "x y" }, false],
  ])("%j, for %j: %p", async (request, args, matches) => {
    const routes = [
      { request, response: { body: "yes" }, optional: true },
      { request: { path: "/**" }, response: { body: "no" }, optional: true },
    ];
    const step = { tool: "send", args, routes, expect: { equals: `200 ${matches ? "yes" : "no"}` } };
    expect((await playApi(`apis: { shop: {} }\nrondo: [${JSON.stringify(step)}]`)).statuses).toEqual(["passed"]);
  });
});

test("a step's routes take the row's values, come first, and hold only for that step", async () => {
  const run = await playApi(
    `${SHOP}rondo:
  - tool: send
    args: { path: /user }
    routes: [{ request: GET /user, response: { status: <<status>>, json: { tag: <<tag>>, n: <<status | value>> } } }]
    expect: { equals: '<<status>> {"tag":"<<tag>>","n":<<status>>}' }
  - { tool: send, args: { path: /user }, expect: { equals: '200 {"id":1}' } }`,
    { table: "status,tag\n201,1.0\n404,v2\n" },
  );
  expect(run.statuses).toEqual(["passed", "passed"]);
});

test("a cell may be a whole response or a sequence, and a blank one leaves its route out", async () => {
  const run = await playApi(
    `${SHOP}rondo:
  - tool: send
    args: { each: [{ path: /user }, { path: /user }, { path: /user }] }
    routes: [{ request: GET /user, response: <<response>> }]
    expect: { matches: <<pattern>> }`,
    {
      table: `response,pattern
"{""status"": 500}",^500\\n500\\n500$
"[{""status"": 429}, {""body"": ""ok""}]",^429\\n200 ok\\n200 ok$
,^(200 ..id..1.\\n?){3}$
`,
    },
  );
  expect(run.statuses).toEqual(["passed", "passed", "passed"]);
});

test.each([[[]], [["--jobs", "3"]], [["--repeat", "2"]]])("each row starts a sequence anew, under %j", async (args) => {
  const run = await playApi(
    `${SHOP}case: <<n>>
rondo:
  - { tool: send, args: { path: /flaky?n=<<n>> }, expect: { equals: "429" } }
  - { tool: send, args: { path: /flaky }, expect: { equals: 200 fine } }`,
    { table: "n\n1\n2\n3\n4\n", args },
  );
  expect(run.statuses).toEqual(["passed", "passed", "passed", "passed"]);
});

test("a sequence goes on over the tries of a step", async () => {
  const run = await playApi(`${SHOP}rondo:
  - tool: send
    args: { path: /job }
    routes: [{ request: GET /job, response: [{ body: busy }, { body: busy }, { body: done }] }]
    retry: { until: "output == '200 done'", delay: 1ms }
    expect: { rule: size(requests) == 3 }`);
  expect(run.statuses).toEqual(["passed"]);
});

test.each(["close", "cut", "hang"])("the fault %s reaches the server as one", async (fault) => {
  const run = await playApi(`${SHOP}rondo:
  - tool: send
    args: { path: /a${fault === "hang" ? ", givesUp: true" : ""} }
    routes: [{ request: GET /a, response: { fault: ${fault}, json: { long: enough } } }]
    expect:
      is_error: true
      contains: ${fault === "hang" ? "TimeoutError" : "TypeError"}
      requests: [{ path: /a, aborted: ${fault === "hang"} }]`);
  expect(run.cases.map(why)).toEqual([""]);
});

test("a delay may outlast the server's patience, and an answered request is not aborted", async () => {
  const step = (delay, givesUp) => `
  - tool: send
    args: { path: /a, givesUp: ${givesUp} }
    routes: [{ request: GET /a, response: { delay: ${delay} } }]
    expect: { graceful: true, requests: [{ aborted: true }] }`;
  const run = await playApi(`${SHOP}rondo:${step("1h", true)}${step("1ms", false)}`);
  expect(problemOf(run.cases[1])).toMatchObject({ message: "the expected request did not come" });
  expect(why(run.cases[0])).not.toContain("request");
});

describe("a request that no route matches", () => {
  test("fails a step that expected an error, and shows the nearest route", async () => {
    const run = await playApi(`${SHOP}rondo:
  - tool: send
    args: { method: POST, path: /tags, json: { name: v2 } }
    routes: [{ request: { method: POST, path: /tags, json: { name: v1 } }, response: {} }]
    expect: { contains: "404" }`);
    expect(problemOf(run.cases[0]).message).toBe("no route of shop matches POST /tags");
    expect(JSON.stringify(run.cases[0])).toContain('its json.name is \\"v2\\", not \\"v1\\"');
  });

  test("is cleared neither by ignore_errors nor by a rescue, but may be a known bug", async () => {
    const call = "{ tool: send, args: { path: /nope }";
    const run = await playApi(
      `${SHOP}rondo: [${call}, ignore_errors: true }, { block: [${call} }], rescue: [{ tool: quiet }] }]`,
    );
    expect(run.statuses).toEqual(["failed", "failed", "passed"]);
    const known = await playApi(`${SHOP}xfail: <<bug>>\nrondo: [{ tool: send, args: { path: <<path>> } }]`, {
      table: "path,bug\n/user,\n/nope,BUG-1\n",
    });
    expect([known.code, known.statuses]).toEqual([0, ["passed", "skipped"]]);
  });

  test("is a failed start, during the start", async () => {
    const server = `await fetch(process.env.API + "/version");\n${WRAPPER}`;
    const run = await playApi(`${SHOP}rondo: [{ tool: quiet }]`, { server });
    expect(run.code).toBe(3);
    expect(run.stderr).toContain("during the start, no route of shop matches GET /version");
  });

  test("fails the run where it comes as the server is stopped", async () => {
    const run = await playApi(`${SHOP}rondo: [{ tool: later, args: { path: /bye } }]`);
    expect(run.code).toBe(1);
    expect(run.stdout + run.stderr).toContain("no route of shop matches GET /bye");
  });
});

test("a step's route that was never used fails it, unless it is optional in that row", async () => {
  const run = await playApi(
    `${SHOP}rondo: [{ tool: quiet, routes: [{ request: GET /a, response: {}, optional: <<optional>> }] }]`,
    { table: "n,optional\n1,yes\n2,false\n3,\n" },
  );
  expect(run.cases.map(why)).toEqual(["", "the route GET /a was never used", "the route GET /a was never used"]);
});

describe("expect.requests", () => {
  test.each([
    ["[GET /user, GET /flaky]", ""],
    ["{ path: /flaky, query: { n: 2 } }", ""],
    ["[GET /flaky, GET /user, GET /user]", "request 3 of 3 did not come after request 2"],
    ["[{ method: POST }]", "the expected request did not come"],
    ["[]", "expected no request, but 3 came"],
  ])("%s: %j", async (requests, message) => {
    const run = await playApi(`${SHOP}rondo:
  - tool: send
    args: { each: [{ path: /user }, { path: /flaky?n=2 }, { path: /user }] }
    expect: { requests: ${requests} }`);
    expect(why(run.cases[0])).toBe(message);
  });

  test("may be one cell, which checks nothing where it is blank", async () => {
    const run = await playApi(`${SHOP}rondo: [{ tool: send, args: { path: /user }, expect: { requests: <<sent>> } }]`, {
      table: 'n,sent\n1,"[{""path"": ""/user""}]"\n2,GET /user\n3,[]\n4,\n',
    });
    expect(run.statuses).toEqual(["passed", "passed", "failed", "skipped"]);
  });

  test("takes a cell that holds a star for that text, unless the cell is the whole path", async () => {
    const run = await playApi(
      `${SHOP}rondo:
  - { tool: send, args: { path: /user }, expect: { requests: [{ path: <<whole>> }, ] } }
  - { tool: send, args: { path: /user }, expect: { requests: GET /<<id>> } }
  - { tool: send, args: { path: /*/* }, routes: [{ request: { path: /<<id>>/<<id | url>> }, response: {} }] }`,
      { table: "whole,id\n/*,*\n" },
    );
    expect(run.cases[0].steps.map(({ status }) => status)).toEqual(["passed", "failed", "passed"]);
  });

  test("sees only its own row's under --jobs", async () => {
    const run = await playApi(
      `${SHOP}rondo:
  - tool: send
    args: { path: /items/<<n>> }
    routes: [{ request: GET /items/<<n>>, response: { delay: 5ms } }]
    expect: { rule: "requests.map(r, r.path) == ['/items/' + n]" }`,
      { table: `n\n${Array.from({ length: 60 }, (_, n) => n).join("\n")}`, args: ["--jobs", "12"] },
    );
    expect([run.code, run.starts.length]).toEqual([0, 12]);
  });

  test("names its API among several, and a key hides it in CEL", async () => {
    const run = await playApi(`${SHOP}  other: {}
keys: { requests: mine }
rondo:
  - { tool: send, args: { path: /user }, expect: { requests: { api: shop }, rule: "requests == 'mine'" } }
  - { tool: send, args: { path: /user }, expect: { requests: { api: other } } }`);
    expect(run.statuses).toEqual(["passed", "failed"]);
  });
});

test("a body or a number of requests past its limit fails the step", async () => {
  const server = script(() => ({
    large: {
      run: () =>
        fetch(`${process.env.API}/user`, { method: "PUT", body: Buffer.alloc(2 ** 26 + 1) }).then(
          ({ status }) => `${status}`,
        ),
    },
    many: {
      async run() {
        for (let n = 0; n <= 10_000; n++) await (await fetch(`${process.env.API}/user`)).text();
        return "done";
      },
    },
  }));
  const run = await playApi(
    `${wrapperOf({}, { command: process.execPath })}${SHOP}rondo: [{ tool: large }, { tool: many }]`,
    { server },
  );
  expect(run.cases.map(why)).toEqual([
    "PUT /user has a body past the limit of 64 MiB",
    "the server sent more than the limit of 10,000 requests or 256 MiB in one step",
  ]);
});

test("a rondo's routes come before those of its base file", async () => {
  const run = await playApi(
    `extends: base.yaml
apis: { shop: { routes: [{ request: GET /user, response: { body: own } }] } }
rondo: [{ tool: send, args: { each: [{ path: /user }, { path: /flaky }] }, expect: { equals: "200 own\\n429" } }]`,
    { files: { "base.yaml": SHOP } },
  );
  expect(run.statuses).toEqual(["passed"]);
});

describe("a changed request with the same output", () => {
  const rondo = (ignore) => `${wrapperOf({ SUFFIX: "<<env.SUFFIX>>" })}${SHOP}    ignore: [${ignore}]
rondo: [{ tool: send, loop: [1], args: { path: /user } }, { tool: quiet }]`;
  const again = ({ cwd }, SUFFIX, ...args) => play(["t.rondo.yaml", ...args], { cwd, env: { SUFFIX } });

  test("differs from its baseline, but for what ignore names", async () => {
    const run = await playApi(rondo("at"), { args: ["--update"], env: { SUFFIX: "?v=1&at=5" } });
    expect(Object.keys(Bun.YAML.parse(read(run, "t.rondo.yaml.snap")).cases[""] ?? {})).not.toContain(
      "quiet > requests",
    );
    expect((await again(run, "?at=6&v=1", "--snapshot")).code).toBe(0);
    expect((await again(run, "?v=2")).cases.map(why)).toEqual(["the requests differ from their baseline", ""]);
    const before = read(run, "t.rondo.yaml.snap");
    expect((await again(run, "?v=1", "--update", "--prune")).code).toBe(0);
    expect(read(run, "t.rondo.yaml.snap")).toBe(before);
  });

  test("differs from the reference's", async () => {
    const against = (suffix) => ({
      args: ["--against", `env SUFFIX=${suffix} node server.mjs`],
      env: { SUFFIX: "?v=1" },
    });
    expect((await playApi(rondo("at"), against("?v=1"))).code).toBe(0);
    expect((await playApi(rondo("at"), against("?v=2"))).cases.map(why)).toEqual([
      "the requests differ from the reference's",
      "",
    ]);
    expect((await playApi(rondo("v"), against("?v=2"))).code).toBe(0);
  });
});

test("a large request hides neither its answer nor the next, and --verbose shows each under its step", async () => {
  const each = [{ method: "POST", path: "/big", body: "x".repeat(9000) }, { path: "/next" }];
  const routes = "[{ request: POST /big, response: { status: 503 } }, { request: GET /next, response: { body: ok } }]";
  const rondo = `${SHOP}rondo: [{ tool: send, args: { each: ${JSON.stringify(each)} }, routes: ${routes}, expect: { contains: <<says>> } }]`;
  const run = await playApi(rondo, { table: "says\nok\nnever\n", args: ["--verbose", "--report", "markdown=r.md"] });
  const requests = /requests +POST \/big x+… \([\d,]+ more characters\) → 503\n +\| +GET \/next → 200\n/g;
  expect(read(run, "r.md").match(requests)).toHaveLength(2);
  expect(run.cases[0].steps[0].requests).toEqual([expect.stringMatching(/→ 503$/), "GET /next → 200"]);
  const merged = await refrain(["report", run.paths.tap, "--output", "json"]);
  expect(JSON.parse(merged.stdout).cases[0].steps[0].requests).toEqual(run.cases[0].steps[0].requests);
});

test("failures, --verbose and --artifacts show the requests, and none of their credentials", async () => {
  const rondo = (
    rule,
  ) => `${SHOP}rondo: [{ tool: private, args: { path: "/user?api_key=Kq7${"<<n>>"}" }, expect: { rule: "${rule}" },
    routes: [{ request: POST /token, response: { json: { access_token: <<n | base64>>ZZ } }, optional: true }] }]`;
  const options = { table: "n\nfetchedLater\n", env: { CLIENT_SECRET: "notSoShort" } };
  const failed = await playApi(rondo("requests == []"), { ...options, args: ["--artifacts", "out"] });
  const passed = await playApi(rondo("requests != []"), { ...options, args: ["--verbose"] });
  const kept = read(failed, "out/t/row-1/1-api-requests.json");
  expect(JSON.parse(kept)[1]).toMatchObject({ path: "/user", headers: { authorization: "***" }, answer: "200" });
  for (const text of [JSON.stringify(failed.cases), JSON.stringify(passed.cases)])
    expect(text).toContain("POST /token client_secret=*** → 200");
  for (const text of [kept, JSON.stringify([failed.cases, passed.cases])]) {
    expect(text).not.toContain(btoa("fetchedLater"));
    expect(text).not.toContain("notSoShort");
  }
});

test("a dry run shows a step's routes, and validate starts the APIs", async () => {
  const rondo = `${SHOP}rondo: [{ tool: quiet, routes: [{ request: GET /a, response: [{ status: 429 }, { fault: hang }] }] }]`;
  expect(JSON.stringify((await playApi(rondo, { args: ["--dry-run"] })).cases)).toContain("route GET /a → 429, hang");
  const server = `await fetch(process.env.API + "/user");\n${WRAPPER}`;
  expect((await playApi(rondo, { command: "validate", server })).code).toBe(0);
});

test.each([
  ["rondo: [{ tool: quiet, expect: { requests: [] } }]", "requests needs a fake API"],
  ["rondo: [{ tool: quiet, expect: { rule: size(requests) == 0 } }]", "requests needs a fake API"],
  ["rondo: [{ tool: quiet, routes: [{ request: GET /a, response: {} }] }]", "routes need a fake API"],
  [`${SHOP}rondo: [{ tool: quiet, routes: [{ request: /a, response: {} }] }]`, "a request must be METHOD /path"],
  [`${SHOP}rondo: [{ tool: quiet, routes: [{ request: GET a, response: {} }] }]`, "a path must start with /"],
  [`${SHOP}rondo: [{ tool: quiet, routes: [{ request: { pth: /a }, response: {} }] }]`, 'has no key "pth"'],
  [`${SHOP}rondo: [{ tool: quiet, routes: [{ request: GET /a }] }]`, "a route needs a response"],
  [`${SHOP}rondo: [{ tool: quiet, routes: [{ request: GET /a, response: { json: 1, body: b } }] }]`, "and not both"],
  [`${SHOP}rondo: [{ tool: quiet, routes: [{ request: GET /a, response: { fault: drop } }] }]`, "fault must be close"],
  [
    `${SHOP}rondo: [{ tool: quiet, routes: [{ request: GET /a, response: { headers: { a: "b\\nc: d" } } }] }]`,
    "HTTP does not allow",
  ],
  [`${SHOP}rondo: [{ tool: quiet, expect: { requests: { api: shp } } }]`, 'no API is named "shp"'],
  [
    `${SHOP}data: [{ s: 200 }, { s: ok }]\nrondo: [{ tool: quiet, routes: [{ request: GET /a, response: { status: <<s>> } }] }]`,
    'column "s": status must be',
  ],
  [
    "apis: { shop: { routes: [{ request: GET /<<s>>, response: {} }] } }\ndata: [{ s: a }]\nrondo: [{ tool: quiet }]",
    "cannot read a column",
  ],
  [
    "apis: { shop: { origin: https://api.test/v1 } }\nrondo: [{ tool: quiet }]",
    "origin may have no user, path or query",
  ],
  [
    `${wrapperOf({ API: "" })}${SHOP}rondo: [{ tool: quiet, expect: { requests: [] } }]`,
    "nothing leads the server to the API shop",
  ],
  ["apis: { shop: { origin: http://localhost:1 } }\nrondo: [{ tool: quiet }]", "loopback goes past the proxy"],
])("%j is refused before any start", async (rondo, message) => {
  const run = await playApi(rondo.includes("apis") ? rondo : wrapperOf({ API: "" }) + rondo);
  expect(run.stderr).toContain(message);
  expect([run.code, run.starts]).toEqual([2, []]);
});

describe("a fixed address", () => {
  const rondo = (
    steps,
    more,
  ) => `${wrapperOf({ API: "https://api.shop.test", NAMED_TOKEN: "<<env.NAMED_TOKEN>>" }, more)}${SHOP}    origin: https://api.shop.test
rondo: ${steps}`;
  const env = { NAMED_TOKEN: "n", OTHER_TOKEN: "o", AWS_ACCESS_KEY_ID: "a", DB: "pg://u:pw@db.test", PLAIN: "p" };
  const USER = "{ tool: send, args: { path: /user }, expect: { requests: GET /user, contains: '200' } }";

  test("reaches the fake, and the server inherits only the credentials that the rondo names", async () => {
    const has = (name, value) => `{ tool: env, args: { name: ${name} }, expect: { equals: ${value} } }`;
    const steps = [
      USER,
      has("NAMED_TOKEN", "n"),
      has("OTHER_TOKEN", "unset"),
      has("AWS_ACCESS_KEY_ID", "unset"),
      has("DB", "unset"),
      has("PLAIN", "p"),
    ];
    const run = await playApi(rondo(`[${steps}]`), { env, args: ["--strict"] });
    expect(run.cases.map(why)).toEqual(["", "", "", "", "", ""]);
  });

  test("leaves any other host to fail the step by name, unless ignore_hosts lists it", async () => {
    const steps = `[${USER}, { tool: send, args: { path: "https://updates.test/v" }, expect: { is_error: true } }]`;
    const run = await playApi(rondo(steps), { env });
    expect(why(run.cases[1])).toBe("the server tried to reach https://updates.test, which is no API's origin");
    expect((await playApi(rondo(steps, { ignore_hosts: ["updates.test"] }), { env })).code).toBe(0);
  });

  test("that saw no request earns a warning, but only from a whole run", async () => {
    const idle = rondo("[{ tool: quiet, tags: a }]");
    expect((await playApi(idle, { env })).stderr).toContain("no request came for https://api.shop.test");
    expect((await playApi(idle, { env, args: ["--tags", "a"] })).stderr).not.toContain("no request came");
  });
});
