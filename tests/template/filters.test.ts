import { describe, expect, test } from "bun:test";
import { play } from "../support/reports.ts";
import { playRondo, read, SCRIPTED, script, why } from "../support/rondos.ts";

const server = script(() => ({
  source: { run: () => JSON.stringify({ id: 7, name: 'a "quoted" name' }) },
  take: {
    inputSchema: {
      type: "object",
      properties: {
        n: { type: "integer" },
        text: { type: "string" },
        inner: { type: "object", properties: { n: { type: "integer" } } },
      },
    },
    run: ({ text = "" }) => text,
  },
}));

const taken = ({ calls }) => calls.filter(({ tool }) => tool === "take").map(({ args }) => args);
const cell = (text) => `"${text.replaceAll('"', '""')}"`;

describe("| expand", () => {
  const CAPTURES = "  - { tool: source, grab: name, echo: name }\n  - { tool: source, grab: id, echo: id }\n";
  const expanding = (args, text, options) =>
    playRondo(
      `workspace: { files: { a: b } }\nkeys: { again: !literal <<id>> }\nrondo:\n${CAPTURES}  - { tool: take, args: ${args} }`,
      {
        server,
        table: `c,count\n${cell(text)},3\n`,
        ...options,
      },
    );

  test.each([
    ["<<c | expand>>", '{"text":"Hi <<name>>"}', { text: 'Hi a "quoted" name' }],
    ["<<c | expand>>", '{"n":"<<count>>","text":"<<id>>","other":"<<id>>"}', { n: 3, text: "7", other: 7 }],
    ["<<c | expand>>", '{"text":"<<again>>"}', { text: "<<id>>" }],
    ["<<c | expand>>", '{"text":"x","n":"<<none | optional>>"}', { text: "x" }],
    ["{ inner: <<c | expand>> }", '{"n":"<<count>>"}', { inner: { n: 3 } }],
    ["{ text: <<c | expand>> }", '{"a":"<<name>>"}', { text: '{"a":"a \\"quoted\\" name"}' }],
    ["{ n: <<c | expand>> }", "<<count>>", { n: 3 }],
    ["{ text: <<c | expand | url>> }", "<<id>> x", { text: "7%20x" }],
  ])("%s with the cell %s sends %j", async (args, text, sent) => {
    expect(taken(await expanding(args, text))).toEqual([sent]);
  });

  test("fills in the workspace", async () => {
    expect(taken(await expanding("<<c | expand>>", '{"text":"<<workspace>>/a"}'))[0].text).toMatch(/^\/.+\/a$/);
  });

  test.each([
    ["<<env.HOME>>", "an expanded value cannot read env"],
    ["<<count | file>>", "an expanded value cannot use | file"],
    ["<<nmae>>", 'no key named "nmae"'],
  ])("refuses %s before the first call", async (text, message) => {
    const run = await expanding("{ text: <<c | expand>> }", text);
    expect(run.json.errors).toMatchObject([{ place: "t.csv:2", message: expect.stringContaining(message) }]);
  });

  test("leaves validate the other arguments to check", async () => {
    const run = await expanding("<<c | expand>>", '{"text":"<<workspace>>/a","n":"many"}', { command: "validate" });
    expect(why(run.cases[0])).toContain("n must be an integer");
  });

  test("leaves validate nothing to say of a capture", async () => {
    expect((await expanding("<<c | expand>>", '{"n":"<<id>>"}', { command: "validate" })).code).toBe(0);
  });

  test("fills in what json expects", async () => {
    const rondo = `rondo:\n${CAPTURES}  - { tool: source, expect: { json: <<c | expand>> } }`;
    const table = `c\n${cell('{"id":"<<id>>","name":"<<name>>"}')}\n${cell('{"id":"<<name>>"}')}\n`;
    expect((await playRondo(rondo, { server, table })).statuses).toEqual(["passed", "failed"]);
  });

  test.each([
    ["<<c>>", ["to have it filled in, write <<c | expand>>"]],
    ["<<c | expand>>", []],
  ])("is hinted at for %s with a cell that names the workspace: %j", async (args, hints) => {
    expect((await expanding(args, '{"text":"<<workspace>>/a"}')).json.notices.map(({ hint }) => hint)).toEqual(hints);
  });
});

describe("| file", () => {
  const BYTES = Buffer.from([0xff, 0, 1]);
  const files = {
    "server.mjs": server,
    "g.txt": "beside the current folder",
    "suite/g.txt": "beside the rondo",
    "tables/g.txt": "beside the table",
    "tables/t.csv": "path\ng.txt\n",
    "suite/logo.bin": BYTES,
    "suite/marked.txt": "\ufeffmarked",
    "suite/call.json": '{"text":"<<word>>"}',
  };
  const sending = (args, top = "", ...words) =>
    play(["suite/t.rondo.yaml", ...words], {
      files: { ...files, "suite/t.rondo.yaml": `${SCRIPTED}${top}\nrondo:\n  - tool: take\n    args: ${args}\n` },
      env: { CALL_LOG: "calls.log" },
    });
  const text = async (...given) => JSON.parse(read(await sending(...given), "calls.log").split("\n")[1]).args.text;

  test("reads a cell's path from the table's folder", async () => {
    expect(await text("{ text: <<path | file>> }", "", "--data", "tables/t.csv")).toBe("beside the table");
  });

  test.each(["keys: { path: g.txt }", "data: [{ path: g.txt }]"])(
    "reads a path in %s from the rondo's folder",
    async (top) => {
      expect(await text("{ text: <<path | file>> }", top)).toBe("beside the rondo");
    },
  );

  test.each(["-e", "--matrix"])("reads the path of %s from the current folder", async (flag) => {
    expect(await text("{ text: <<path | file>> }", "", flag, "path=g.txt")).toBe("beside the current folder");
  });

  test("gives any file's bytes to | base64", async () => {
    expect(await text("{ text: <<path | file | base64>> }", "keys: { path: logo.bin }")).toBe(BYTES.toString("base64"));
  });

  test("drops a byte-order mark", async () => {
    expect(await text("{ text: <<path | file>> }", "keys: { path: marked.txt }")).toBe("marked");
  });

  test("chains with | expand", async () => {
    expect(await text("<<path | file | expand>>", "keys: { path: call.json, word: hello }")).toBe("hello");
  });

  test.each([
    ["{ text: <<path | file>> }", "keys: { path: gone.txt }", "cannot read suite/gone.txt"],
    ["{ text: <<path | file>> }", "keys: { path: logo.bin }", "suite/logo.bin is not UTF-8 text"],
    ["{ text: <<path | file>> }", "keys: { path: /dev/zero }", "it is no regular file"],
    ["{ text: <<path | file>> }", "data: [{ path: g.txt }, { path: gone.txt }]", "cannot read suite/gone.txt"],
    [
      "{ text: <<body>> }",
      "keys: { body: <<path | file>> }\ndata: [{ path: g.txt }, { path: gone.txt }]",
      "cannot read suite/gone.txt",
    ],
    ["{ text: !handlebars '{{file path}}' }", "data: [{ path: gone.txt }]", "cannot read suite/gone.txt"],
  ])("%s with %s is refused before the first call", async (args, top, message) => {
    const run = await sending(args, top);
    expect(run.cases).toEqual([]);
    expect(run.json.errors).toMatchObject([{ message: expect.stringContaining(message) }]);
  });

  test("reads what a server has written into the workspace", async () => {
    const writing = script(() => ({ write: { run: ({ path }) => Bun.write(path, "written").then(() => "written") } }));
    const rondo =
      "workspace: { files: { a: b } }\nkeys: { out: <<workspace>>/out }\nrondo: [{ tool: write, args: { path: <<out>> }, expect: { equals: <<out | file>> } }]";
    expect((await playRondo(rondo, { server: writing })).statuses).toEqual(["passed"]);
  });

  test("reads anew for a key, and for a key that uses that one", async () => {
    const writing = script(() => ({ write: { run: ({ text }) => Bun.write("a.txt", text).then(() => text) } }));
    const steps = ["one", "two"].map(
      (text) => `{ tool: write, args: { text: ${text} }, expect: { equals: <<outer>> } }`,
    );
    const rondo = `keys: { path: a.txt, inner: <<path | file>>, outer: <<inner>> }\nrondo: [${steps}]`;
    const run = await playRondo(rondo, { server: writing, files: { "a.txt": "none" } });
    expect(run.statuses).toEqual(["passed", "passed"]);
  });

  test("switches its check off for a blank cell", async () => {
    const rondo = "rondo: [{ tool: take, args: { text: <<t>> }, expect: { contains: <<g | file>> } }]";
    const run = await playRondo(rondo, { server, table: "t,g\nab,a.txt\ncd,\nef,a.txt\n", files: { "a.txt": "a" } });
    expect(run.statuses).toEqual(["passed", "skipped", "failed"]);
  });
});
