// What suites are made of. A new action, check, key or flag joins the laws as one entry in one of these tables.

import { join } from "node:path";
import Papa from "papaparse";
import { API_CREDENTIALS, secretFor, TOOLS } from "./server.ts";

const SERVER = join(import.meta.dir, "server.ts");
export const serverCommand = (...flags) => [process.execPath, SERVER, ...flags].map((word) => `'${word}'`).join(" ");
export const server = (...flags) => ({ command: process.execPath, args: [SERVER, ...flags] });
const overHttp = (settings) => ({
  ...settings,
  env: { ...settings.env, LAWS_PORT: "<<port>>" },
  url: "http://127.0.0.1:<<port>>/mcp",
});

const call = (tool, say, more) => ({ tool, args: { say }, ...more });
const checked =
  (tool, more) =>
  ({ say, head }) => [call(tool, say, { expect: { contains: head }, ...more })];
const hook = (say, more) => call("say", `hook ${say}`, { name: say, expect: { contains: say }, ...more });

function otherServer({ rondo }) {
  rondo.other ??= { ...overHttp(server("--other")), refusals: [-32050] };
  return "other";
}

const SESSION = {
  api: "shop",
  method: "POST",
  path: "/session",
  form: { grant_type: "laws" },
  body: "grant_type=laws",
};
const relayed = (path, json) => ({ method: "POST", path, query: { v: 1 }, headers: { "X-Client": "laws" }, json });
/** Routes for both requests of `relay`. The first gets its answer at the third try. */
const routesFor = (request, response) => [
  {
    request: SESSION,
    response: [
      { fault: "close" },
      { status: 429, headers: { "Retry-After": 0 }, delay: "1ms" },
      { body: "welcome", malformed: false },
    ],
  },
  { request, response },
];

const RELAYING = {
  parameters: [{ name: "v", in: "query", required: true, schema: { type: "integer" } }],
  responses: { "2XX": { content: { "application/json": { schema: { type: "object" } }, "text/plain": {} } } },
};
const DESCRIPTION = { openapi: "3.1.0", paths: { "/{door}/{id}": { post: RELAYING } } };

/** A call that reaches the rondo's API, which answers all that is sent `to` the path `open`. */
function relay({ rondo, suite }, say, { to, ...more } = {}) {
  for (const label of API_CREDENTIALS) suite.secret(label);
  const answers = suite.isRecorded
    ? { recording: "shop.har", upstream: "<<env.LAWS_UPSTREAM>>" }
    : { routes: routesFor(relayed("/open/*", { trace: {} }), { json: { from: "the API" } }) };
  suite.files["shop.openapi.json"] = `${JSON.stringify(DESCRIPTION)}\n`;
  rondo.api = {
    ...answers,
    openapi: "shop.openapi.json",
    undescribed: [SESSION, relayed("/spare/**", {})],
    ignore: ["nonce", "trace.id"],
  };
  return { tool: "relay", args: { say, ...(to && { to }) }, ...more };
}

/** A placeholder for values that the rows take in turn. */
function cell({ rondo, reads }, name, ...values) {
  if (!rondo.hasColumns) rondo.top.keys[name] = values[0];
  else for (const [index, row] of rondo.rows.entries()) row.cells[name] = values[index % values.length];
  reads.push(name);
  return `<<${name}>>`;
}

/** Each is a step that only its requests can fail, where the server has misheard. */
export const API_STEPS = {
  requests(part) {
    const requests = [SESSION, { ...relayed(`/open/${part.id}`, { said: part.say }), aborted: false }];
    return [relay(part, part.say, { expect: { requests } })];
  },
  "an unmatched request"(part) {
    const routes = [{ request: `POST /shut/${part.id}`, response: { body: "<<word>>" }, optional: true }];
    return [relay(part, part.say, { to: "shut", routes, expect: { contains: "<<word>>" } })];
  },
  "a malformed answer"(part) {
    const routes = routesFor(`POST /open/${part.id}`, { json: ["<<word>>"], malformed: true });
    return [relay(part, part.say, { routes, expect: { contains: "<<word>>" } })];
  },
  "an unused route"(part) {
    const response = { status: cell(part, "status", "201", "404", "500"), json: { for: "<<word>>" } };
    const spare = {
      request: "GET /spare/**",
      response: cell(part, "spare", '{"status":204}', ""),
      optional: cell(part, "may_idle", true, false),
    };
    const routes = [...routesFor(relayed(`/open/${part.id}`, { trace: {} }), response), spare];
    return [relay(part, part.say, { routes, expect: { contains: "<<word>>" } })];
  },
};

/**
 * Each gives steps, of which the last sends `say`. That step must pass if the reply has `head`, and fail if it has not,
 * unless it has no `expect`. The steps before it always pass, and send `calm(label)`.
 */
export const STEPS = {
  contains: checked("say"),
  "no check": ({ say }) => [call("say", say)],
  not_contains: ({ say }) => [call("say", say, { expect: { not_contains: ["mistaken"], max_duration: "1m" } })],
  equals: ({ say }) => [call("indent", say, { expect: { equals: `  ${say}` } })],
  matches: ({ say, id }) => [call("say", say, { expect: { matches: `^${id} <<word | regex>>` } })],
  json: ({ say, id }) => [call("structured", say, { expect: { json: { list: ["x", "y"] }, contains: id } })],
  schema: ({ say, id }) => [call("json", say, { expect: { schema: { properties: { said: { pattern: `^${id}` } } } } })],
  rule: ({ say, id }) => [
    call("json", say, { expect: { rule: `output.said.startsWith("${id} " + word)`, message: "misheard" } }),
  ],
  is_error: ({ say, head }) => [call("refuse", say, { expect: { is_error: true, graceful: true, contains: head } })],
  error_code: ({ say, head }) => [call("reject", say, { expect: { error_code: -32050, contains: head } })],
  refusals({ say, head, rondo }) {
    rondo.server.refusals = [-32050];
    return [call("reject", say, { expect: { is_error: true, contains: head } })];
  },
  "request: tools/call": ({ say, head }) => [
    { request: "tools/call", params: { name: "say", arguments: { say } }, expect: { contains: head } },
  ],
  http_status: (part) => [
    call("forbid", part.say, { server: otherServer(part), expect: { http_status: 403, contains: part.head } }),
  ],
  notifications: ({ say, head }) => [
    call("progress", say, {
      expect: { contains: head, notifications: [{ method: "notifications/progress", params: { progress: 1 } }] },
    }),
  ],
  picture: checked("picture"),
  "grab a path": checked("json", { grab: "said" }),
  "grab a pattern": checked("say", { grab: { pattern: "^(.+)" } }),
  "parse blocks": checked("blocks", { parse: "blocks", grab: "0.said" }),
  "parse embedded": checked("embedded", { parse: "embedded", grab: "said" }),
  "parse lines": checked("lines", { parse: "lines", grab: "0.said" }),
  "mask a path": checked("stamped", { mask: ["**.at"] }),
  "mask a pattern": checked("stamped", { mask: "/tide \\d/" }),
  "a mask for one row": checked("say", { mask: "/-[a-c]0/" }),
  "a mask for no row": checked("say", { mask: "/never/" }),
  unordered: checked("shuffled", { unordered: true }),
  tolerance: ({ say, head }) => [
    call("measured", say, { tolerance: 0.01, expect: { contains: head, json: { size: 1.501 } } }),
  ],
  retry: checked("warm", { retry: { retries: 1, delay: "1ms" } }),
  "retry until": checked("say", { retry: { until: 'text != ""', retries: 1, delay: "1ms" } }),
  allow_destructive: checked("write", { allow_destructive: true }),
  allow_unlisted: checked("unlisted", { allow_unlisted: true, allow_destructive: true }),
  answers: checked("ask", {
    answers: [{ action: "accept", content: { name: "Ada" }, defaults: false }, { sample: "why not" }],
  }),
  resource: ({ say, head }) => [{ resource: `laws:${say}`, expect: { contains: head } }],
  list_resources: ({ say, head }) => [{ list_resources: true, meta: { say }, expect: { contains: head } }],
  prompt: ({ say, head }) => [{ prompt: "say", args: { say }, expect: { contains: head } }],
  request: ({ say, head }) => [
    {
      request: "completion/complete",
      params: { ref: { type: "ref/prompt", name: "say" }, argument: { name: "say", value: say } },
      expect: { contains: head },
    },
  ],
  subscribe: ({ say, head, id }) => [
    { subscribe: `laws:${id}/<<word>>` },
    {
      tool: "touch",
      args: { say, uri: `laws:${id}/<<word>>` },
      expect: { contains: head, notifications: [{ method: "notifications/resources/updated" }] },
    },
  ],
  "echo and assert": (part) => [
    call("json", part.calm("first"), { grab: "said", echo: `${part.id}_said` }),
    { assert: `${part.id}_said.contains(word)`, message: "the capture is the row's" },
    ...STEPS.contains(part),
  ],
  "register, set and sleep": ({ say, head, id, calm }) => [
    call("json", calm("first"), { grab: "said", register: `${id}_said` }),
    { set: { [`${id}_size`]: `size(${id}_said)` } },
    { sleep: "1ms" },
    call("say", `${say} <<${id}_size>>`, { expect: { contains: head } }),
  ],
  "collect and when": ({ say, head, id, calm }) => [
    call("json", calm("<<item>>"), { loop: ["m", "n"], grab: "said", collect: `${id}_all` }),
    call("say", say, { when: `size(json(${id}_all)) >= 2`, expect: { contains: head } }),
  ],
  "a loop over a capture": ({ say, head, id, calm }) => [
    call("json", calm("first"), { grab: "list", echo: `${id}_list` }),
    call("say", `${say} <<item>>`, { loop: `<<${id}_list>>`, expect: { contains: head } }),
  ],
  stderr: ({ say, head }) => [call("log", say, { timeout: "2s", expect: { contains: head, stderr: "/^logged /" } })],
  "changes and file"(part) {
    part.rondo.top.workspace ??= {};
    const [say, name] = [part.calm("save"), `${part.id}.txt`];
    return [
      { run: ["rm", "-f", name], allow_destructive: true },
      {
        tool: "save",
        args: { say, to: `<<workspace>>/${name}` },
        expect: { changes: [name], free_of: "partial-write", may_change: ["*.tmp"], is_repeat: false },
      },
      { file: name, expect: { contains: say } },
      ...STEPS.contains(part),
    ];
  },
  run: (part) => [
    {
      run: ["sh", "-c", 'cat; echo "$WORD"'],
      env: { WORD: "<<word>>" },
      stdin: "in ",
      allow_destructive: true,
      expect: { equals: "in <<word>>" },
    },
    ...STEPS.contains(part),
  ],
  http(part) {
    otherServer(part);
    const post = {
      http: "http://127.0.0.1:<<port>>/echo",
      method: "PUT",
      headers: { "X-Client": "laws" },
      allow_destructive: true,
    };
    return [
      { ...post, json: { word: "<<word>>" }, expect: { http_status: 200, json: { word: "<<word>>" } } },
      { ...post, body: "<<word>>", expect: { equals: "<<word>>" } },
      ...STEPS.contains(part),
    ];
  },
  start: (part) => [{ start: true }, ...STEPS.contains(part)],
  cancel_after: (part) => [call("stall", part.calm("stall"), { cancel_after: "1ms" }), ...STEPS.contains(part)],
  together: ({ say, head, id, calm }) => [
    {
      together: [call("log", calm("<<item>>"), { name: `${id}-each`, loop: ["m", "n"], collect: `${id}_both` })],
      expect: { stderr: [calm("m"), calm("n")], rule: `size(json(${id}_both)) >= 2` },
    },
    call("say", say, { expect: { contains: head } }),
  ],
  ...API_STEPS,
  "a warning"(part) {
    part.warns = true;
    return checked("odd")(part);
  },
};

/** Each gives keys for the last step of a part. */
export const MODIFIERS = {
  loop: (_, step) => step.loop === undefined && { loop: ["one", "two"] },
  timeout: () => ({ timeout: "50s" }),
  meta: (_, step) => ({ meta: { ...step.meta, tenant: "<<word>>" } }),
  server: (part, step) => step.tool !== "touch" && { server: otherServer(part) },
  ignore_errors(part) {
    part.excused = true;
    return { ignore_errors: true };
  },
  snapshot(part) {
    part.uncompared = true;
    return { snapshot: false };
  },
};

/** Each puts the steps of a part into something. */
export const GROUPS = {
  block: (steps, { id }) => [{ name: `${id} block`, block: steps }],
  always: (steps, { id, calm }) => [{ block: steps, always: [call("say", calm("always"), { name: `${id}-always` })] }],
  rescue(steps, part) {
    part.excused = true;
    const [behind, rescue] = ["behind", "rescue"].map((label) =>
      call("say", part.calm(label), { name: `${part.id}-${label}` }),
    );
    return [{ block: [...steps, behind], rescue: [rescue] }];
  },
  when(steps, part) {
    part.idles = true;
    return [{ when: '!word.startsWith("idle")', block: steps }];
  },
  tags: (steps) => steps.map((step) => ({ ...step, tags: ["slow"] })),
  motif(steps, { id, reads, suite }) {
    suite.files[`${id}.yaml`] = steps;
    return [{ motif: `${id}.yaml`, with: Object.fromEntries(reads.map((key) => [key, `<<${key}>>`])) }];
  },
};

function listed({ rondo }, name) {
  rondo.top.secrets = [...new Set([...(rondo.top.secrets ?? []), name])];
  return name;
}

function key({ rondo, suite }, name, wrap = (secret) => secret) {
  rondo.top.keys[name] = wrap(suite.secret(name));
  return name;
}

function column(part, name, wrap = (secret) => secret) {
  if (!part.rondo.hasColumns) return key(part, name, wrap);
  for (const row of part.rondo.rows) row.cells[name] = wrap(part.suite.secret(`${name} ${row.cells.word}`));
  return name;
}

function flag(part, name, ...words) {
  const { rondo, suite } = part;
  part.isOverridden = true;
  rondo.top.keys[name] = "unset";
  if (!suite.flags.includes(words.at(-1))) suite.flags.push(...words);
  return name;
}

function variable({ suite }, name) {
  suite.env[name] = suite.secret(name);
  return name;
}

function capture(part, name, ...earlier) {
  for (const { cells } of part.rondo.rows) part.suite.secret(`${part.id} ${cells.word} login`);
  const login = (more) => call("login", part.calm("login"), more);
  part.first.push(...earlier.map(login), login({ grab: "ticket", echo: name }));
  return name;
}

function told(part, name, more) {
  part.first.push({ tool: "tell", args: { say: part.calm("tell"), name }, ...more });
}

/** Each makes a secret. It gives the key that the part's last step then sends, or has the server tell the secret. */
export const SECRETS = {
  "a listed column": (part) => listed(part, column(part, "pin")),
  "a column's name": (part) => column(part, "db_password"),
  "a column with awkward characters": (part) =>
    listed(
      part,
      column(part, "phrase", (secret) => `${secret}"é &\\`),
    ),
  "a listed key": (part) => listed(part, key(part, "licence")),
  "a key's name": (part) => key(part, "shop_api_key"),
  "a string in a listed key": (part) =>
    `${listed(
      part,
      key(part, "account", (pass) => ({ pass })),
    )}.pass`,
  "-e": (part) => listed(part, flag(part, "code", "--extra-vars", `code=${part.suite.secret("code")}`)),
  "--vars"(part) {
    part.suite.files["vars.yaml"] = { client_secret: part.suite.secret("client_secret") };
    return flag(part, "client_secret", "--vars", "vars.yaml");
  },
  "a listed variable": (part) => listed(part, `env.${variable(part, "SHOP_PIN")}`),
  "a variable's name": (part) => `env.${variable(part, "SHOP_TOKEN")}`,
  "an inherited variable": (part) => told(part, variable(part, "CI_JOB_TOKEN")),
  "a server's variable"(part) {
    part.rondo.server.env = { DB_PASSWORD: part.suite.secret("DB_PASSWORD") };
    told(part, "DB_PASSWORD");
  },
  "env on a command line"(part) {
    const more = { server: otherServer(part) };
    const { command, args } = server("--other");
    Object.assign(part.rondo.other, {
      command: "env",
      args: [`DB_SECRET=${part.suite.secret("DB_SECRET")}`, command, ...args],
    });
    told(part, "DB_SECRET", more);
  },
  "a request's header and query": (part) => void part.first.push(relay(part, part.calm("relay"))),
  "a listed capture": (part) => listed(part, capture(part, `${part.id}_ticket`)),
  "a capture's name": (part) => capture(part, `${part.id}_access_token`),
  "a capture that an earlier step shows": (part) => listed(part, capture(part, `${part.id}_ticket`, {})),
  "a capture whose grab misses"(part) {
    part.suite.secret(`${part.id} missed`);
    const echo = listed(part, `${part.id}_ticket`);
    part.first.push(call("login", `${part.id} missed`, { grab: "tikcet", echo, ignore_errors: true }));
  },
};

const csv = ({ rows }, delimiter = ",") =>
  `${Papa.unparse(
    rows.map((row) => row.cells),
    { delimiter, newline: "\n" },
  )}\n`;
const wordsOf = ({ rows }) => rows.map((row) => row.cells.word);

function file({ name }, suite, extension, content) {
  suite.files[`${name}.${extension}`] = content;
  return `${name}.${extension}`;
}

/** Each gives a rondo its rows. A flag is for every rondo of a run, so it is used only where there is one. */
export const TABLES = {
  inline: { columns: true, keys: ({ rows }) => ({ data: rows.map((row) => row.cells) }) },
  none: { single: true, keys: ({ rows, top }) => ({ keys: { ...top.keys, ...rows[0].cells } }) },
  csv: { columns: true, keys: (rondo, suite) => ({ data: file(rondo, suite, "csv", csv(rondo)) }) },
  jsonl: {
    columns: true,
    keys: (rondo, suite) => ({
      data: file(rondo, suite, "jsonl", rondo.rows.map((row) => `${JSON.stringify(row.cells)}\n`).join("")),
    }),
  },
  matrix: {
    keys(rondo, suite) {
      if (suite.isAlone) suite.flags.push("--matrix", `word=${wordsOf(rondo)}`);
      return { matrix: { word: wordsOf(rondo), size: { from: 1, to: 1, step: 1 } } };
    },
  },
  appended: {
    columns: true,
    keys({ name, rows }, suite) {
      // The first row is JSON, and each other one is a CSV file with its columns reversed.
      const reversed = ({ cells }) => ({ cells: Object.fromEntries(Object.entries(cells).reverse()) });
      for (const [at, row] of rows.entries())
        if (at > 0) file({ name }, suite, `${at}.csv`, csv({ rows: [reversed(row)] }));
      const first = file({ name }, suite, "jsonl", `${JSON.stringify(rows[0].cells)}\n`);
      return { data: rows.length > 1 ? [first, `${name}.*.csv`] : [first] };
    },
  },
  semicolons: {
    columns: true,
    keys(rondo, suite) {
      const name = file(rondo, suite, "csv", csv(rondo, ";"));
      if (!suite.isAlone) return { data: { file: name, encoding: "utf-8", delimiter: ";" } };
      suite.flags.push("--data", name, "--encoding", "utf-8", "--delimiter", ";");
      return {};
    },
  },
};

const top = (keys) => (rondo) => Object.assign(rondo.top, structuredClone(keys));
const NO_MARKS = ["", "no", "#N/A", "n", "-", "0.0"];

/** Each changes a rondo. Those in `TROUBLES` may also fail it. */
export const SETTINGS = {
  words: top({ name: "a suite", description: "Generated.", llm: "unused", "x-note": 1 }),
  case: (rondo) => rondo.hasTable && top({ case: "<<word>>" })(rondo),
  steps: (rondo) => Object.assign(rondo, { stepsKey: "steps" }),
  tasks: (rondo) => Object.assign(rondo, { stepsKey: "tasks" }),
  hooks: top({ before: [hook("opens", { echo: "opened" })], after: [hook("closes", { when: 'opened != ""' })] }),
  defaults: top({
    defaults: { parse: "none", unordered: false, tolerance: 0, mask: [], timeout: "50s", meta: { run: "laws" } },
  }),
  "other commands' keys": top({
    params: [{ name: "unit", type: "string", default: "m", description: "A unit.", required: false }],
    return: "unit",
    fuzz: { skip: { write: "it writes" }, keep: ["say"] },
  }),
  hosts: top({ hosts: ["common", "bedrock"], check: { skip: { "root-properties": "waived" } } }),
  coverage(rondo) {
    const { say, write, refuse, unlisted, ...rest } = TOOLS;
    const skip = Object.fromEntries(Object.keys(rest).map((tool) => [tool, "waived"]));
    const waivers = {
      error_only: { refuse: "it only refuses", write: "it writes" },
      no_bad_args: { write: "it writes" },
    };
    rondo.top.coverage = { probe: "read-only", include: ["resources"], skip, ...waivers };
  },
  server(rondo) {
    const roots = [{ uri: ".", name: "here" }];
    Object.assign(rondo.server, { cwd: ".", stop_timeout: "5s", protocol: "2025-06-18", roots, log_level: "info" });
    rondo.server.extensions = { "com.example/laws": { level: 1 } };
  },
  workspace(rondo, suite) {
    suite.files["seed/note.txt"] = "seeded\n";
    rondo.top.workspace = { copy: "seed", files: { "more.txt": "more" }, setup: [["true"]], teardown: [["true"]] };
  },
  services: top({
    services: {
      db: {
        command: "sh",
        args: ["-c", "echo $SIGN; exec sleep 600"],
        env: { SIGN: "up" },
        cwd: ".",
        stop_timeout: "5s",
        ready: { log: "up" },
      },
      web: {
        ...server("--other"),
        env: { LAWS_PORT: "<<services.web.port>>" },
        ready: { port: "<<services.web.port>>", url: "http://127.0.0.1:<<services.web.port>>/" },
      },
    },
  }),
  scenario(rondo) {
    if (!rondo.hasColumns) return;
    rondo.top.scenario = "<<flow>>";
    for (const [index, row] of rondo.rows.entries()) row.cells.flow = `flow ${index >> 1}`;
  },
  isolate(rondo) {
    if (rondo.hasTable) rondo.top.isolate = rondo.top.scenario ? "scenario" : "row";
  },
  "isolate: job": top({ isolate: "job" }),
  "isolate: files"(rondo) {
    if (rondo.top.services) return;
    rondo.top.isolate = "files";
    const own = rondo.top.scenario ? "<<flow>>" : "<<word>>";
    rondo.top.workspace = { ...rondo.top.workspace, files: { "own.txt": own } };
  },
  extends: (rondo) => Object.assign(rondo, { base: "extends" }),
  borrows: (rondo) => Object.assign(rondo, { base: "borrows" }),
};

export const TROUBLES = {
  strict: top({ strict: true }),
  xfail(rondo) {
    if (!rondo.hasColumns) return;
    rondo.top.xfail = "<<ticket>>";
    for (const row of rondo.rows) {
      row.isMarked = row.pick % 2 === 1;
      row.cells.ticket = row.isMarked ? "BUG-1" : NO_MARKS[row.pick >> 1];
    }
  },
  "a flawed handshake"(rondo) {
    rondo.server.args.push("--nameless");
    rondo.warns = true;
  },
  "blank cells"(rondo) {
    if (!rondo.hasColumns) return;
    rondo.hasBlanks = true;
    for (const [index, row] of rondo.rows.entries()) row.cells.shows = index % 2 ? "" : row.cells.word;
  },
  "a failing after"(rondo) {
    rondo.top.after = [hook("closes", { expect: { contains: "never" } })];
    rondo.failsAfter = true;
  },
};

/** Each ends the run early, with exit code 3. */
export const BREAKDOWNS = {
  "a failing before": top({ before: [hook("opens", { expect: { contains: "never" } })], after: [hook("closes")] }),
  "a failing teardown": top({ workspace: { teardown: [["false"]] } }),
};

const flags =
  (...words) =>
  (suite) =>
    suite.flags.push(...words);

/** Each changes the whole run, and none its verdicts. */
export const OPTIONS = {
  timeout: flags("--timeout", "50s"),
  safe: flags("--safe"),
  quiet: flags("--quiet"),
  config(suite) {
    suite.files["refrain.config.yaml"] = {
      play: { timeout: "50s", safe: false, encoding: "utf-8", "keep-workspace": false },
    };
  },
  "no-config": flags("--no-config"),
  "keep-workspace": flags("--keep-workspace"),
  server: (suite) => suite.rondos.every((rondo) => !rondo.warns) && flags("--server", serverCommand("--tested"))(suite),
  http(suite) {
    for (const rondo of suite.rondos) {
      const headers = { "X-Api-Key": `<<env.${variable({ suite }, "GATE_CODE")}>>` };
      rondo.server = { ...overHttp(rondo.server), transport: "http", headers };
    }
    suite.flags.push("--header", `Authorization: Bearer ${suite.secret("header")}`);
  },
};

/** Each may change the verdicts. The generator cannot tell them for those that choose what plays. */
export const GATES = {
  strict: flags("--strict"),
  "a misspelt tag": flags("--skip-tags", "slwo"),
  "skip-tags": flags("--skip-tags", "slow"),
  tags: flags("--tags", "slow"),
  row: flags("--row", "2"),
  where: flags("--where", '!word.startsWith("wrong")'),
  grep: flags("--grep", "fine|0p"),
  pairwise: flags("--pairwise"),
};

/** A secret that every server has, so that one can stand in another's place. */
export const SPARE = { SPARE_API_TOKEN: secretFor("spare") };
