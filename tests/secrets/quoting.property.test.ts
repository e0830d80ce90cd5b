import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { seeded } from "../support/property.ts";
import { playRondo, script } from "../support/rondos.ts";

const server = script(() => {
  const text = (value) => [{ type: "text", text: value }];
  const taking = (schema) => ({ inputSchema: { type: "object", properties: { text: schema } } });
  return {
    say: { run: ({ text }) => text },
    wrap: { run: ({ text }) => JSON.stringify({ n: text, list: [text], [text]: 1 }) },
    broken: { run: ({ text }) => `{"a":1, ${text}` },
    refuse: { run: (args) => ({ isError: true, content: text(args.text) }) },
    throw: { run: ({ text }) => ({ error: { code: -32_603, message: text, data: text } }) },
    log: { run: ({ text }) => process.stdout.write(`${text}\n`) && "logged" },
    malformed: { run: ({ text }) => ({ content: text }) },
    odd: { run: ({ text }) => ({ content: [{ type: text }] }) },
    crash: { run: ({ text }) => new Promise(() => process.stderr.write(text, () => process.exit(1))) },
    typed: {
      outputSchema: { type: "object", properties: { n: { enum: ["a"] } } },
      run: (args) => ({ content: text("done"), structuredContent: { n: args.text } }),
    },
    number: taking({ type: "number" }),
    short: taking({ type: "string", pattern: "^a$" }),
  };
});

/** `<<v>>` holds the secret among other text, and `made` has captured it, so that only a run can refuse it. */
const call = (tool, keys = {}) => ({ tool, args: { text: "<<v>>" }, ...keys });
const CEL = ["int(v)", "uint(v)", "double(v)", "bool(v)", "timestamp(v)", "duration(v)", "json(v)", "now.getHours(v)"]
  .concat(["{'a': 1}[v]", "'a'.matches('(' + v)", "v + 1", "v.substring(9999)", "'%d'.format([v])", "[v].sum()"])
  .map((expression) => `${expression} == 0`);

const FAILING = [
  ...[{ contains: "absent" }, { not_contains: "<<v>>" }, { matches: "^a$" }, { equals: "<<v>> and more" }, { json: 1 }]
    .concat([{ json: { a: 1 } }, { is_error: true }, { matches: "(<<made>>" }, { is_error: "<<made>>" }])
    .concat([{ error_code: "<<made>>" }, { max_duration: "<<made>>" }, { rule: "output.a == 1" }])
    .concat([{ rule: "output == 'a'", message: "<<v>>" }])
    .concat(CEL.map((rule) => ({ rule })))
    .map((checks) => call("say", { expect: checks })),
  ...[{ pattern: "^a$" }, { format: "email" }, { const: "a" }, { enum: ["a"] }, { maximum: 1 }, { maxLength: 1 }]
    .concat([{ const: "<<v>>!" }, { pattern: "(<<made>>" }, { type: "<<made>>" }])
    .map((schema) => call("say", { expect: { schema } })),
  ...[{ json: { n: "a" } }, { json: { gone: "<<v>>" } }, { schema: { additionalProperties: false } }].map((checks) =>
    call("wrap", { expect: checks }),
  ),
  call("wrap", { unordered: true, expect: { json: { list: ["<<v>>!"] } } }),
  ...["gone", "#(<<made>>", { pattern: "^<<v | regex>>!" }].map((grab) => call("wrap", { grab })),
  ...[{ grab: "a" }, { parse: "embedded" }, { parse: "lines" }].map((keys) => call("broken", keys)),
  ...["parse", "tolerance", "timeout", "loop"].map((key) => call("say", { [key]: "<<made>>" })),
  ...["value", "file"].map((filter) => ({ tool: "say", args: { text: `<<made | ${filter}>>` } })),
  call("say", { retry: { until: "output == 'a'", retries: 1, delay: "1ms" } }),
  ...["refuse", "throw", "malformed", "typed", "number", "<<made>>", "crash"].map((tool) => call(tool)),
  { tool: "say", args: "<<made>>" },
  { resource: "<<v>>" },
  { sleep: "<<made>>" },
  { assert: "v == 'a'" },
];
const OTHERS = [call("log"), call("odd"), call("short")];

const rondo = JSON.stringify({
  server: { command: process.execPath, args: ["server.mjs"] },
  secrets: ["env.KEY"],
  keys: { v: "<<before>><<env.KEY>> after" },
  rondo: [call("say", { echo: "made" }), ...OTHERS, ...FAILING],
});

/** Lengths around each place where a text is cut: names, quoted values, messages, outputs and cells. */
const length = fc.tuple(fc.constantFrom(40, 200, 1000, 2000), fc.integer({ min: -40, max: 10 })).map(([a, b]) => a + b);
const secrets = await fc.sample(fc.stringMatching(/^[A-Z][A-Z0-9]{30}[-/+ "A-Z0-9]{4}[A-Z0-9]{90}$/), seeded(4));
const table = `before\n${(await fc.sample(length, seeded(8))).map((size) => `.${".".repeat(size)}`).join("\n")}\n`;

function piecesShown(secret, { stdout, stderr, paths }) {
  const printed = [stdout, stderr, ...Object.values(paths).map((path) => readFileSync(path, "utf8"))].join("\n");
  const pieces = Array.from({ length: secret.length - 7 }, (_, start) => secret.slice(start, start + 8));
  return pieces.filter((piece) => printed.includes(piece));
}

test.each(secrets)("no message of a run shows eight characters of the secret %#", async (secret) => {
  const run = await playRondo(rondo, {
    files: { "server.mjs": server },
    table,
    env: { KEY: secret },
    args: ["--trace"],
  });
  const failing = run.cases[0].steps.slice(-FAILING.length);
  expect(failing.filter(({ status }) => status === "passed" || status === "skipped")).toEqual([]);
  expect(piecesShown(secret, run)).toEqual([]);
});

test("nor does one of validate", async () => {
  const [secret] = secrets;
  const run = await playRondo(rondo, {
    command: "validate",
    files: { "server.mjs": server },
    table,
    env: { KEY: secret },
  });
  expect(run.code).toBe(1);
  expect(piecesShown(secret, run)).toEqual([]);
});
