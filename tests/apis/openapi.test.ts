import { describe, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { foundRows, fuzz, LISTS_TOOLS, OUT, replay } from "../fuzz/support.ts";
import { refrain, start } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { script } from "../support/rondos.ts";
import { playApi, realApi, WRAPPER, wrapperOf } from "./wrapper.ts";

const [integer, text] = [{ type: "integer" }, { type: "string" }];
const list = (items) => ({ type: "array", items });
const point = { type: "object", properties: { x: integer, y: integer }, required: ["x"] };
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const json = (schema, more) => ({ content: { "application/json": { schema, ...more } } });
const parameter = (where, name, schema, more) => ({ in: where, name, schema, ...more });
const takes = (...parameters) => ({ parameters, responses: { 200: {} } });
const body = (requestBody) => ({ requestBody, responses: { 200: {} } });
const form = {
  schema: { required: ["n"], additionalProperties: false, properties: { n: integer, f: text, to: list(point) } },
};

const V3 = {
  openapi: "3.0.3",
  servers: [{ url: "https://shop.test/{v}", variables: { v: { default: "v1", enum: ["v1", "v2"] } } }],
  paths: {
    "/users/{id}": { parameters: [parameter("path", "id", integer)], get: takes(), delete: takes() },
    "/users/me": { get: takes() },
    "/files/{path}": { get: takes(parameter("path", "path", text, { "x-multi-segment": true })) },
    "/files/{path}/size": {
      get: takes(
        parameter("path", "path", text, { "x-multi-segment": true }),
        parameter("query", "unit", text, { required: true }),
      ),
    },
    "/label/{a}": { get: takes(parameter("path", "a", list(integer), { style: "label", explode: true })) },
    "/matrix/{a}": { get: takes(parameter("path", "a", list(integer), { style: "matrix" })) },
    "/find": {
      get: takes(
        parameter("query", "per_page", { ...integer, maximum: 100, exclusiveMaximum: true }),
        parameter("query", "all", { type: "boolean" }),
        parameter("query", "either", { oneOf: [integer, { ...text, pattern: "^[a-z]+$" }] }),
        parameter("query", "many", list(integer)),
        parameter("query", "joined", list(integer), { explode: false }),
        parameter("query", "piped", list(integer), { style: "pipeDelimited" }),
        parameter("query", "deep", point, { style: "deepObject" }),
        parameter("query", "spread", point),
        parameter("query", "api_key", { ...text, minLength: 9 }),
        { in: "query", name: "filter", ...json(point) },
        parameter("header", "X-Ids", list(integer)),
        parameter("cookie", "seat", integer),
      ),
    },
    "/orders": { post: { ...body({ required: true, ...json(ref("Order")) }), responses: { 201: json(ref("Order")) } } },
    "/forms": { post: body({ content: { "application/x-www-form-urlencoded": form, "multipart/form-data": form } }) },
    "/upload": { servers: [{ url: "https://uploads.shop.test" }], post: takes() },
  },
  components: {
    schemas: {
      Saved: { properties: { id: { ...integer, readOnly: true }, pin: { ...text, writeOnly: true } } },
      Order: {
        allOf: [ref("Saved"), { required: ["id", "pin"] }],
        properties: {
          state: { enum: ["open"], nullable: true },
          parent: ref("Order"),
          gift: { oneOf: [{ type: "object" }, point] },
        },
      },
    },
  },
};

const SWAGGER = `swagger: "2.0"
basePath: /v1/
parameters:
  count: { in: formData, name: n, type: integer, required: true }
paths:
  /find:
    get:
      parameters:
        - &ids { in: query, name: ids, type: array, items: { type: integer } }
        - { <<: *ids, name: each, collectionFormat: multi }
      responses: { 200: { description: ok } }
  /forms:
    post:
      parameters: [{ $ref: "#/parameters/count" }, { in: formData, name: f, type: file }]
  /orders:
    post:
      parameters: [{ in: body, name: order, required: true, schema: { $ref: "parts/order.yaml#/Order" } }]
`;
const PARTS = {
  "parts/order.yaml": "Order: { properties: { n: { $ref: n.json } } }",
  "parts/n.json": '{"type":"integer","x-nullable":true}',
};

const typed = (type) => ({ "content-type": type });
const post = (path, more) => ({ method: "POST", path: `/v1${path}`, ...more });
const order = (json) => post("/orders", { json, headers: typed("application/json; charset=utf-8") });
const get = (path, headers) => ({ path: `/v1${path}`, headers });
const multipart = (n) =>
  post("/forms", {
    headers: typed("multipart/form-data; boundary=b"),
    body: `--b\r\nContent-Disposition: form-data; name="n"\r\n\r\n${n}\r\n--b\r\nContent-Disposition: form-data; name="f"; filename="a.txt"\r\n\r\nhi\r\n--b--\r\n`,
  });

const problemOf = (one) => one.steps.flatMap((step) => step.problems ?? [])[0];
const verdictsOf = (run) => run.cases.map((one) => problemOf(one)?.message.replace(/^.*? of shop: /, "") ?? "fits");
const ANY = { request: { path: "/**" }, response: { status: 404 } };
const rondoOf = (steps, api) =>
  `apis: ${JSON.stringify({ shop: { openapi: "shop.yaml", ...api } })}\nrondo: ${JSON.stringify(steps)}`;
const filesOf = (description) => ({
  "shop.yaml": description.trim ? description : JSON.stringify(description, null, 1),
  ...PARTS,
});
const playDescribed = (description, steps, api, more) =>
  playApi(rondoOf(steps, api), { files: filesOf(description), ...more });

async function expectVerdicts(description, pairs, api) {
  const steps = pairs.map(([args], index) => ({ name: `${index}`, tool: "send", args }));
  const run = await playDescribed(description, steps, { routes: [ANY], ...api });
  expect(verdictsOf(run).map((verdict, index) => [pairs[index][0], verdict])).toEqual(pairs);
}

describe("a request is held to", () => {
  test("its path and method", () =>
    expectVerdicts(V3, [
      [get("/users/7"), "fits"],
      [{ path: "/v2/users/me" }, "fits"],
      [{ ...get("/users/7"), method: "HEAD" }, "fits"],
      [get("/files/a/b%2Fc"), "fits"],
      [{ method: "POST", path: "/upload" }, "fits"],
      [post("/oauth/token", { form: { grant_type: "x" } }), "fits"],
      [get("/label/.1.2"), "fits"],
      [get("/matrix/;a=1,2"), "fits"],
      [get("/matrix/1"), 'the path parameter a must have the style matrix, but is "1"'],
      [get("/files/a/b/size"), "the query parameter unit is missing"],
      [get("/users/a%2Fb"), "the path parameter id must be an integer, not a string"],
      [get("/users/7/8"), "it has no such path"],
      [{ path: "/v3/users/7" }, "it has no such path"],
      [post("/users/7"), "the method must be GET or DELETE"],
    ]));

  test("its parameters, in their styles", () =>
    expectVerdicts(V3, [
      [get("/find?per_page=99&all=true&either=5&many=1&joined=1,2&piped=1|2&deep[x]=1&x=2&nonce=z"), "fits"],
      [get('/find?many=1&many=2&either=a&filter={"x":1}', { "x-ids": "1, 2", cookie: "a=b; seat=4" }), "fits"],
      [get("/find?many[]=1&many[]=2"), "fits"],
      [get("/find?per_page=100"), "the query parameter per_page must be less than 100, not 100"],
      [get("/find?perPage=1"), "the query parameter perPage is not described, but per_page is"],
      [get("/find?all=undefined"), "the query parameter all must be a boolean, not a string"],
      [get("/find?many=1,2"), "in the query parameter many, [0] must be an integer, not a string"],
      [get("/find?joined=1&joined=2"), 'the query parameter joined must come once, with "," between its items'],
      [get("/find?deep[y]=1"), "in the query parameter deep, x is missing"],
      [get("/find?y=1"), "in the query parameter spread, x is missing"],
      [get('/find?filter={"x":"1"}'), "in the query parameter filter, x must be an integer, not a string"],
      [get("/find", { "x-ids": "1,b" }), "in the header X-Ids, [1] must be an integer, not a string"],
      [get("/find", { cookie: "seat=b" }), "the cookie seat must be an integer, not a string"],
    ]));

  test("its body", () =>
    expectVerdicts(V3, [
      [order({ pin: "1", state: null, gift: { x: 1 }, parent: { pin: "2", id: 3 } }), "fits"],
      [post("/forms", { form: { n: "1", "to[0][x]": "2" } }), "fits"],
      [multipart(1), "fits"],
      [order({}), "in the body, pin is missing"],
      [order({ pin: "1", parent: { pin: null } }), "in the body, parent.pin must be a string, not null"],
      [post("/orders"), "the body is missing"],
      [post("/orders", { json: { pin: "1" } }), "the content-type must be application/json, not text/plain"],
      [post("/orders", { body: "{", headers: typed("application/json") }), "the body is not JSON"],
      [post("/forms", { form: { n: "1", m: "2" } }), "in the form, m is not allowed"],
      [multipart("x"), "in the form, n must be an integer, not a string"],
    ]));

  test("a pattern that cannot be read, by failing", () => {
    const parameters = [parameter("query", "q", { ...text, pattern: "\\h" })];
    return expectVerdicts({ openapi: "3.1.0", paths: { "/a": { get: { parameters } } } }, [
      [{ path: "/a" }, "fits"],
      [{ path: "/a?q=1" }, "the query parameter q cannot be checked: the pattern \\h cannot be read"],
    ]);
  });

  test("nothing, where it is listed as undescribed", () =>
    expectVerdicts(
      V3,
      [
        [post("/graphql"), "fits"],
        [get("/graphql"), "it has no such path"],
      ],
      { undescribed: "POST /v1/graphql" },
    ));

  test("the host that it went to", () =>
    expectVerdicts(
      V3,
      [
        [get("/users/7"), "fits"],
        [{ path: "https://shop.test/v1/users/7" }, "fits"],
        [{ method: "POST", path: "https://shop.test/upload" }, "it has no such path"],
      ],
      { origin: "https://shop.test" },
    ));

  test("Swagger 2 in YAML, over several files", () =>
    expectVerdicts(SWAGGER, [
      [get("/find?ids=1,2&each=1&each=2"), "fits"],
      [order({ n: null }), "fits"],
      [multipart(1), "fits"],
      [get("/find?each=1,2"), "in the query parameter each, [0] must be an integer, not a string"],
      [post("/forms", { form: { f: "1" } }), "in the form, n is missing"],
      [order({ n: "1" }), "in the body, n must be an integer or null, not a string"],
    ]));

  test("what OpenAPI 3.1 writes beside a $ref", () => {
    const schema = { properties: { n: { ...ref("N"), maximum: 3 } } };
    const paths = { "/v1/orders": { post: body(json(schema)) } };
    return expectVerdicts({ openapi: "3.1.0", paths, components: { schemas: { N: { type: ["integer", "null"] } } } }, [
      [order({ n: null }), "fits"],
      [order({ n: 4 }), "in the body, n must be at most 3, not 4"],
    ]);
  });
});

test("a breach names its place, and ignore_errors does not clear it", async () => {
  const steps = [
    { tool: "send", args: order({}), ignore_errors: true },
    { tool: "send", args: { path: "/users/7" } },
  ];
  const run = await playDescribed(V3, steps);
  expect(run.statuses).toEqual(["failed", "failed"]);
  const line =
    filesOf(V3)
      ["shop.yaml"].split("\n")
      .findIndex((each) => each.includes('"/orders"')) + 1;
  expect(run.stdout).toContain(`shop.yaml:${line}`);
  expect(run.stdout).toContain("#/paths/~1orders/post/requestBody/content/application~1json");
  expect(run.stdout).toContain("its paths start with /v1");
});

test("a breach does not show a credential, however short", async () => {
  const description = structuredClone(V3);
  description.paths["/find"].get = takes(parameter("query", "api_key", { enum: ["a"] }));
  const server = wrapperOf({ SUFFIX: "?api_key=hunt" });
  const run = await playApi(server + rondoOf([{ tool: "send", args: get("/find") }]), { files: filesOf(description) });
  expect(verdictsOf(run)[0]).toStartWith('the query parameter api_key must be "a", not ');
  expect(run.stdout).not.toContain("hunt");
});

test("a canned success is held to the description, unless it is malformed on purpose", async () => {
  const pairs = [
    [{ status: 201, json: { id: 1 } }, "fits"],
    [{ status: 500, body: "<html>" }, "fits"],
    [{ body: "<html>", malformed: true }, "fits"],
    [{ status: 201, json: {} }, "in the body, id is missing"],
    [{ status: 201 }, "the body is missing"],
    [{ json: { id: 1 } }, "the status must be 201, not 200"],
  ];
  const steps = pairs.map(([response]) => ({
    tool: "send",
    args: order({ pin: "1" }),
    routes: [{ ...ANY, response }],
  }));
  expect(verdictsOf(await playDescribed(V3, steps))).toEqual(pairs.map(([, verdict]) => verdict));
});

test("play answers nothing from the description", async () => {
  const run = await playDescribed(V3, [{ tool: "send", args: get("/users/7") }]);
  expect(verdictsOf(run)).toEqual(["no route of shop matches GET /v1/users/7"]);
});

test("requests are held while they are recorded and replayed, and the real API's answers are not", async () => {
  using api = await realApi(() => ({ json: [] }));
  const steps = [{ pin: "1" }, {}].map((sent, index) => ({
    name: `${index}`,
    tool: "send",
    args: { ...order(sent), path: "/orders" },
  }));
  const run = await playDescribed(
    V3,
    steps,
    { recording: "shop.har", upstream: `${api.url}/v1` },
    { args: ["--record-apis"] },
  );
  expect(verdictsOf(run)).toEqual(["fits", "in the body, pin is missing"]);
  expect(verdictsOf(await play(["t.rondo.yaml", "--jobs", "2"], { cwd: run.cwd }))).toEqual(verdictsOf(run));
});

test.each([
  ["{ swagger", "shop.yaml is not YAML"],
  [{ openapi: "4.0.0", paths: {} }, "shop.yaml is no description in OpenAPI 3.0, 3.1 or Swagger 2"],
  [{ openapi: "3.1.0" }, "shop.yaml describes no paths"],
  [{ openapi: "3.1.0", paths: { "/a": { $ref: "gone.yaml" } } }, "cannot read gone.yaml"],
  [{ openapi: "3.1.0", paths: { "/a": { $ref: "#/gone" } } }, "the $ref #/gone points at nothing"],
])("validate refuses %j", async (description, message) => {
  const files = { "t.rondo.yaml": wrapperOf() + rondoOf([{ tool: "quiet" }]), ...filesOf(description) };
  const { code, stdout, stderr } = await refrain(["validate", "t.rondo.yaml", "--offline"], { files });
  expect([code, stdout + stderr]).toEqual([2, expect.stringContaining(message)]);
});

test("a remote $ref is an error and is not fetched, and in an example it is data", async () => {
  using api = await realApi(() => ({ json: {} }));
  const remote = { $ref: `${api.url}/a.json` };
  const playWith = (...media) =>
    playDescribed({ ...V3, paths: { "/a": { post: body(json(...media)) } } }, [{ tool: "quiet" }]);
  const refused = await playWith(remote);
  expect([refused.code, refused.stdout + refused.stderr]).toEqual([
    2,
    expect.stringContaining(`has a remote $ref, ${remote.$ref}`),
  ]);
  expect((await playWith({}, { example: remote })).code).toBe(0);
  expect(api.seen).toEqual([]);
});

describe("a change to a file that the description refers to", () => {
  const rondo = wrapperOf() + rondoOf([{ tool: "send", args: order({ n: 1 }) }], { routes: [ANY] });
  const files = { "t.rondo.yaml": rondo, "server.mjs": WRAPPER, ...filesOf(SWAGGER) };
  const change = (cwd) => writeFileSync(join(cwd, "parts/n.json"), JSON.stringify(text));

  test("makes --rerun play again", async () => {
    const { cwd, code } = await refrain(["t.rondo.yaml", "--report", "tap=first.tap"], { files });
    change(cwd);
    expect([code, (await refrain(["t.rondo.yaml", "--rerun", "first.tap"], { cwd })).code]).toEqual([0, 1]);
  });

  test("makes --watch play again", async () => {
    const run = start(["t.rondo.yaml", "--watch"], { files });
    using _ = { [Symbol.dispose]: () => run.child.kill("SIGTERM") };
    await run.stderr.until("Ctrl-C ends it");
    expect(run.stdout.text).toContain("PASS");
    change(run.cwd);
    await run.stdout.until("n must be a string");
  });
});

describe("fuzz", () => {
  // It trips over whatever it is answered, so that the finding shows the answer.
  const server = script(() => ({
    look: {
      annotations: { readOnlyHint: true },
      inputSchema: { type: "object" },
      async run() {
        const answers = [];
        for (const path of ["/shown", "/made", "/routed", "/made?n=x", "/gone"])
          answers.push(await fetch(process.env.API + path).then(async (each) => (each.ok ? each.json() : each.status)));
        const text = `TypeError: Cannot read properties of undefined ${JSON.stringify(answers)}`;
        return { isError: true, content: [{ type: "text", text }] };
      },
    },
  }));
  const answers = (...media) => ({
    get: { ...takes(parameter("query", "n", integer)), responses: { 200: json(...media) } },
  });
  const examples = { wrong: { value: { y: 1 } }, right: { value: { x: 7 } } };
  const page = {
    properties: { items: list(ref("Saved")), has_more: { default: true }, next: { ...text, nullable: true } },
  };
  const paths = { "/shown": answers(point, { examples }), "/made": answers(page), "/routed": answers(point) };

  test("is answered from the description, after the routes, and --out keeps the answers", async () => {
    const api = { openapi: "shop.yaml", routes: [{ request: "GET /routed", response: { json: { x: 9 } } }] };
    const rondo = `${wrapperOf()}apis: ${JSON.stringify({ shop: api })}\n${LISTS_TOOLS}`;
    const files = filesOf({ ...V3, servers: [], paths });
    const run = await fuzz(rondo, { server, files, args: ["--runs", "2", ...OUT] });
    const made = { items: [{ id: 1 }], has_more: false, next: null };
    const row = foundRows(run).find(({ kind }) => kind === "internal-error");
    expect(row.message).toContain(JSON.stringify([{ x: 7 }, made, { x: 9 }, 400, 404]));
    expect(run.stderr).not.toContain("had no answer");
    expect((await replay(run)).stdout).toContain("GET /gone breaks the description of shop");
  });
});
