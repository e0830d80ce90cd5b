import { describe, expect, test } from "bun:test";
import { lazy } from "../../src/base/lazy.ts";
import { EVERYTHING, playRondo, script, why } from "../support/rondos.ts";

const PASSES = undefined;

/** Plays the steps in one run, and makes a test of each. A step's second item is why it must fail. */
function stepsOf(options, prelude, steps) {
  const rondo = `${prelude}rondo:\n${Object.entries(steps)
    .map(([name, [step]]) => `  - { name: "${name}", ${step} }\n`)
    .join("")}`;
  const played = lazy(() => playRondo(rondo, options));
  test.each(Object.entries(steps))("%s", async (name, [, reason]) => {
    const one = (await played()).cases.find((other) => other.name === name);
    expect([one.status, why(one)]).toEqual(reason ? ["failed", expect.stringContaining(reason)] : ["passed", ""]);
  });
}

describe("on server-everything", () => {
  const echo = (checks) => `tool: echo, args: { message: Hello }, expect: { ${checks} }`;
  const weather = (rest) => `tool: get-structured-content, args: { location: Chicago }, ${rest}`;
  stepsOf({}, `${EVERYTHING}keys: { t: 36, none: "" }\n`, {
    contains: [echo("contains: ell"), PASSES],
    "contains, wrongly": [echo("contains: hello"), "does not contain"],
    "contains a list": [echo("contains: [Echo, Hello]"), PASSES],
    "contains only part of a list": [echo("contains: [Echo, Bye]"), "does not contain"],
    "contains nothing": [echo("contains: <<none>>"), "contains is empty"],
    not_contains: [echo("not_contains: Bye"), PASSES],
    "not_contains, wrongly": [echo("not_contains: Hello"), 'must not contain "Hello"'],
    "matches as RE2": [echo("matches: '(?i)\\Aecho: [[:alpha:]]+$'"), PASSES],
    "matches, wrongly": [echo("matches: ^Hello"), "does not match"],
    equals: [echo("equals: 'Echo: Hello'"), PASSES],
    "equals, with space around": [echo("equals: ' Echo: Hello '"), "is not the expected text"],
    "equals only a part": [echo("equals: Hello"), "is not the expected text"],
    "equals nothing": [echo("equals: ''"), "is not the expected text"],
    max_duration: [echo("max_duration: 1m30s"), PASSES],
    "max_duration, exceeded": [echo("max_duration: 1ns"), "took too long"],
    "all failed checks are reported": [echo("contains: a, matches: b"), "expected text\nthe output does not match"],
    json: [weather("expect: { json: { temperature: <<t>>, humidity: 82.0 } }"), PASSES],
    "json, wrongly": [weather("expect: { json: { temperature: '36' } }"), "temperature in the output is not"],
    "json with a missing field": [weather("expect: { json: { wind: 1 } }"), "wind in the output is missing"],
    "json that is empty": [weather("expect: { json: {} }"), "json is empty"],
    schema: [
      weather("expect: { schema: { required: [humidity], properties: { temperature: { minimum: <<t>> } } } }"),
      PASSES,
    ],
    "schema, wrongly": [
      weather("expect: { schema: { properties: { humidity: { type: string } } } }"),
      "humidity must be a string",
    ],
    rule: [
      weather("expect: { rule: output.temperature == int(t) && size(response.content) == 1 && text != '' }"),
      PASSES,
    ],
    "rule, wrongly": [weather("expect: { rule: output.humidity < 50 }"), "rule is false"],
    "rule with a message": [
      weather("expect: { rule: output.humidity < 50, message: too damp at <<t>> }"),
      "too damp at 36",
    ],
    "rule that cannot be evaluated": [
      weather("expect: { rule: output.wind < 50, message: windy }"),
      "could not be evaluated",
    ],
    "rule that compares text with a number": [weather("expect: { rule: t != 1 }"), "could not be evaluated"],
    grab: [weather("grab: humidity, expect: { equals: 82 }"), PASSES],
    "grab hides the rest": [weather("grab: humidity, expect: { contains: rain }"), "does not contain"],
    "grab of a missing path": [weather("grab: wind"), "grab found nothing at wind"],
    is_error: ["tool: get-sum, args: { a: x }, expect: { is_error: true, contains: expected number }", PASSES],
    "is_error, wrongly": [echo("is_error: true"), "expected an error, but the call succeeded"],
    "an error that nobody expected": ["tool: get-sum, args: { a: x, b: 1 }", "the tool returned an error"],
    "a tool that is not listed": ["tool: ehco, expect: { is_error: true }", 'no tool named "ehco"'],
    allow_unlisted: ["tool: ehco, allow_unlisted: true, expect: { is_error: true, contains: not found }", PASSES],
    "an image stands as its type and size": [
      "tool: get-tiny-image, expect: { matches: '\\[image image/png, \\d+ bytes\\]' }",
      PASSES,
    ],
    resource: ["resource: demo://resource/dynamic/text/1, expect: { contains: Resource 1 }", PASSES],
    "a resource that is not there": ["resource: demo://nothing", "the server answered with error -32602"],
    "a refused request is an error": [
      "resource: demo://nothing, expect: { is_error: true, contains: not found }",
      PASSES,
    ],
    error_code: ["resource: demo://nothing, expect: { error_code: -32602 }", PASSES],
    "error_code, wrongly": ["resource: demo://nothing, expect: { error_code: -32603 }", "expected error code"],
    list_resources: [
      "list_resources: true, expect: { rule: 'output.exists(uri, uri.endsWith(\"features.md\"))' }",
      PASSES,
    ],
    "list_resources, wrongly": ["list_resources: true, grab: '#', expect: { equals: 0 }", "is not the expected text"],
    prompt: ["prompt: args-prompt, args: { city: 12 }, expect: { contains: weather in 12 }", PASSES],
    "a prompt without its argument": ["prompt: args-prompt", "the server answered with error -32602"],
  });
});

const ODD = script(() => {
  const text = (value) => [{ type: "text", text: value }];
  const outputSchema = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
  return {
    say: { run: ({ text }) => text },
    wrapped: { run: () => ({ content: text('{"id":7}'), structuredContent: { content: '{"id":7}' } }) },
    fast: { run: () => ({ content: [], structuredContent: { result: '{"b":1,"a":null}' } }) },
    promised: { outputSchema, run: ({ n }) => ({ content: text("x"), structuredContent: n && { n } }) },
    broken: { run: () => ({ error: { code: -32603, message: "boom" } }) },
    refuse: { run: ({ text: message }) => ({ isError: true, content: text(message) }) },
  };
});

describe("on unusual results", () => {
  stepsOf({ server: ODD }, "", {
    "checks fall back to the text": [
      "tool: wrapped, expect: { equals: '{\"id\":7}', json: { id: 7 }, matches: ^..id }",
      PASSES,
    ],
    "grab falls back to the text": ["tool: wrapped, grab: id, expect: { equals: 7 }", PASSES],
    "not_contains looks at the text too": ["tool: wrapped, expect: { not_contains: '\"id\":' }", "must not contain"],
    "FastMCP's wrapper is unwrapped, and keys are sorted": [
      'tool: fast, expect: { equals: \'{"a":null,"b":1}\' }',
      PASSES,
    ],
    "empty text is never tried": ["tool: fast, expect: { equals: '' }", "is not the expected text"],
    "a grabbed null is empty text": ["tool: fast, grab: a, expect: { equals: '' }", PASSES],
    "grab reads Python's lists": [
      "tool: say, args: { text: \"[{'n': 1, 'ok': True}]\" }, grab: .0.ok, expect: { equals: true }",
      PASSES,
    ],
    "arrays match in length": [
      "tool: say, args: { text: '[1,2]' }, expect: { json: [1] }",
      "is not the expected value",
    ],
    "large integers are compared exactly": [
      "tool: say, args: { text: '[9007199254740993]' }, expect: { json: [9007199254740992] }",
      "[0] in the output",
    ],
    "a schema about fields does not pass plain text": [
      "tool: say, args: { text: oops }, expect: { schema: { required: [id] } }",
      "must be an object",
    ],
    "outputSchema, kept": ["tool: promised, args: { n: 1 }", PASSES],
    "outputSchema, broken": ["tool: promised, args: { n: x }", "breaks the tool's outputSchema"],
    "outputSchema, with no structured content": ["tool: promised", "has no structuredContent"],
    "an internal error is no refusal": ["tool: broken, expect: { is_error: true }", "error -32603: boom"],
    "an internal error, expected by its code": ["tool: broken, expect: { error_code: -32603, equals: boom }", PASSES],
    "isError is not an error code": [
      "tool: refuse, args: { text: no }, expect: { error_code: -32602 }",
      "expected error code",
    ],
  });
});

describe("a blank cell", () => {
  test("switches its check off, and one field of json", async () => {
    const rondo =
      'rondo: [{ tool: say, args: { text: \'{"a":1,"b":"2"}\' }, expect: { contains: <<has>>, json: { a: <<a>>, b: <<b>> }, max_duration: <<most>> } }]';
    const run = await playRondo(rondo, {
      server: ODD,
      table: "id,has,a,b,most\n1,,,,\n2,a,1,2,1m\n3,,,3,\n",
    });
    expect(run.cases.map(why)).toEqual(["", "", "b in the output is not the expected value"]);
  });

  test("under equals asserts empty output, unless the row expects an error", async () => {
    const rondo =
      "rondo: [{ tool: <<tool>>, args: { text: <<text>> }, expect: { equals: <<out>>, is_error: <<fails>> } }]";
    const run = await playRondo(rondo, {
      server: ODD,
      table: "tool,text,out,fails\nsay,,,\nsay,a,,\nrefuse,a,,TRUE\n",
    });
    expect(run.statuses).toEqual(["passed", "failed", "passed"]);
  });

  test("in every row is an error", async () => {
    const rondo = "rondo: [{ tool: say, args: { text: <<a>> }, expect: { contains: <<has>> } }]";
    for (const options of [
      { table: "a,has\n1,\n2, \n" },
      { files: { "t.jsonl": '{"a":1,"has":""}\n{"a":2}\n' }, args: ["--data", "t.jsonl"] },
    ]) {
      const run = await playRondo(rondo, { server: ODD, ...options });
      expect([run.code, run.starts]).toEqual([2, []]);
      expect(run.stderr).toContain("contains is blank in every row");
    }
  });
});

test("a list in a JSON row is a list of texts, and a misspelled key there gets a warning", async () => {
  const rondo =
    "data: [{ wanted: [a, b] }, { wanted: [a, z] }, { wnated: z }]\nrondo: [{ tool: say, args: { text: b a }, expect: { contains: <<wanted>> } }]";
  const run = await playRondo(rondo, { server: ODD });
  expect([run.statuses.slice(0, 2), run.json.notices[0].hint]).toEqual([
    ["passed", "failed"],
    'did you mean "wanted"?',
  ]);
});
