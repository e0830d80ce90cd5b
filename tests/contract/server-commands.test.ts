import { describe, expect, test } from "bun:test";
import { chmodSync, renameSync } from "node:fs";
import Papa from "papaparse";
import { folder } from "../support/folder.ts";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { LOGGING, logged, read, SCRIPTED_WORDS, script, wordsOf } from "../support/rondos.ts";
import { everything, filesystem, memory } from "../support/servers.ts";
import { addUnusable, drifting } from "./drifting.ts";

const rowsOf = (run) => Papa.parse(read(run, "s.csv"), { header: true, skipEmptyLines: true }).data;

describe("init", () => {
  test.each([
    ["everything", everything],
    ["filesystem", filesystem(".")],
    ["memory", memory],
  ])("on server-%s writes a suite that passes validate --strict, with every row switched on too", async (_, server) => {
    const run = await refrain(["init", "s.rondo.yaml", "--", ...wordsOf(server)]);
    expect([run.code, run.stdout]).toEqual([0, expect.stringContaining("refrain s.rondo.yaml --fill expected")]);
    const { code, json } = await play(["validate", "s.rondo.yaml", "--strict", "-e", "run=yes"], { cwd: run.cwd });
    expect([code, json.passed]).toEqual([0, rowsOf(run).length]);
  });

  test("its rows for server-memory pass as written, and those that write stay off", async () => {
    const { cwd } = await refrain(["init", "s.rondo.yaml", ...wordsOf(memory)]);
    const { code, cases } = await play(["s.rondo.yaml"], { cwd, env: { MEMORY_FILE_PATH: `${folder()}/graph` } });
    const played = new Set(cases.filter((one) => one.status === "passed").map((one) => one.row.tool));
    expect([code, [...played].sort()]).toEqual([0, ["open_nodes", "read_graph", "search_nodes"]]);
  });

  test("writes good, boundary and bad rows, sends only a probe, and names tools that it must leave out", async () => {
    const run = await refrain(["init", "s.rondo.yaml", ...SCRIPTED_WORDS], {
      files: { "server.mjs": drifting(addUnusable) },
      env: LOGGING,
    });
    const rows = rowsOf(run).map((row) => Object.values(row).join("|"));
    expect(rows).toEqual(
      expect.arrayContaining([
        'no|order|a typical call|{"item":"example"}||',
        'no|order|with item at its shortest|{"item":"xx"}||',
        'yes|order|with item too short|{"item":"x"}|true|item',
        "yes|order|without item|{}|true|item",
        "no|ping|a typical call|{}||",
      ]),
    );
    expect([logged(run).calls.map(({ tool, args }) => [tool, args]), run.stderr]).toEqual([
      [["order", {}]],
      expect.stringMatching(/invalid gets no rows.*remote gets no rows/s),
    ]);
  });

  test("a tool gets four rows at most, which are on where the schema gives every value", async () => {
    const server = script(() => {
      const unit = { type: "string", enum: ["m", "ft", "yd"] };
      const properties = { unit, exact: { type: "boolean" }, digits: { type: "integer", minimum: 0, maximum: 9 } };
      const inputSchema = { type: "object", properties, required: ["unit", "exact"] };
      return { measure: { annotations: { readOnlyHint: true }, inputSchema } };
    });
    const run = await refrain(["init", "s.rondo.yaml", ...SCRIPTED_WORDS], { files: { "server.mjs": server } });
    expect(rowsOf(run).map((row) => `${row.run} ${row.about}`)).toEqual([
      "yes a typical call",
      'yes with unit set to "ft"',
      "yes with unit not among its choices",
      "yes without unit",
    ]);
  });

  describe("on a large server", () => {
    const server = script(() => {
      const annotations = { readOnlyHint: true };
      const inputSchema = { type: "object", properties: { id: { type: "string" } }, required: ["id"] };
      const refuse = (text) => ({ isError: true, content: [{ type: "text", text }] });
      const many = (name, tool) => Object.fromEntries(Array.from({ length: 25 }, (_, i) => [`${name}${i}`, tool]));
      let ticks = 0;
      return {
        ...many("wipe", {}),
        ...many("get", { annotations, inputSchema, run: () => refuse("no such id") }),
        search: { annotations, run: () => refuse("give query or text") },
        clock: { annotations, run: () => `tick ${ticks++}` },
        silent: { annotations, run: () => "" },
        ...many("list", {
          annotations,
          run: () => (process.env.API === "gone" ? process.exit(1) : process.env.API ? refuse("401") : "none"),
        }),
      };
    });
    const init = (env) =>
      refrain(["init", "s.rondo.yaml", ...SCRIPTED_WORDS], {
        files: { "server.mjs": server },
        env: { ...LOGGING, ...env },
      });
    const kinds = (run) => [
      ...new Set(rowsOf(run).map(({ run, tool, about }) => `${run} ${tool.replace(/\d+/, "")}: ${about}`)),
    ];

    test("switches on a few rows that pass, and says why each other is off", async () => {
      const run = await init();
      expect([rowsOf(run).length, kinds(run)]).toEqual([
        78,
        [
          "yes list: a typical call",
          "no search: failed when init tried it",
          "no clock: has no lasting answer to expect",
          "no silent: has no lasting answer to expect",
          "no list: not tried",
          "no get: needs a real id",
          "no wipe: may change something",
        ],
      ]);
      expect(logged(run).calls.filter(({ tool, args }) => tool.startsWith("wipe") || args?.id)).toEqual([]);
      expect(run.stdout).toMatch(/at the top: 10 read-only calls.*\n1 call failed/);
      const filled = await refrain(["s.rondo.yaml", "--fill", "expected"], { cwd: run.cwd });
      const { code, json } = await play(["s.rondo.yaml"], { cwd: run.cwd });
      expect([filled.code, code, json.passed]).toEqual([0, 0, 10]);
    });

    test.each([
      ["down", 17],
      ["gone", 1],
    ])("whose API is %s gives up after %i of its lists, and says that nothing plays", async (API, tried) => {
      const run = await init({ API });
      const lists = logged(run).calls.filter(({ tool }) => tool.startsWith("list"));
      expect([run.code, lists.length, run.stdout]).toEqual([0, tried, expect.stringContaining("nothing plays")]);
      expect(run.stderr.includes("init tried no call after list0")).toBe(API === "gone");
      expect(kinds(run).filter((kind) => kind.startsWith("yes"))).toEqual([]);
    });
  });

  test("its rondo plays from any folder, also once the project has moved", async () => {
    const server = script(() => ({ ping: { annotations: { readOnlyHint: true } } }));
    const project = folder({ "old/serve": `#!/bin/sh\nexec ${SCRIPTED_WORDS.join(" ")}`, "old/server.mjs": server });
    chmodSync(`${project}/old/serve`, 0o755);
    await refrain(["init", "tests/mcp/s.rondo.yaml", "./serve"], { cwd: `${project}/old` });
    renameSync(`${project}/old`, `${project}/new`);
    expect((await play([`${project}/new/tests`, "--fill", "expected"])).json).toMatchObject({ ok: true, passed: 1 });
  });

  test("where no row expects anything yet, a run asks for --fill, after which it checks the answer", async () => {
    const server = script(() => ({ ping: { annotations: { readOnlyHint: true }, run: () => "pong" } }));
    const { cwd } = await refrain(["init", "s.rondo.yaml", ...SCRIPTED_WORDS], { files: { "server.mjs": server } });
    const run = (...flags) => refrain(["s.rondo.yaml", ...flags], { cwd });
    expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining("--fill") });
    const codes = [await run("--fill", "expected"), await run(), await run("-e", "expected=x")].map(({ code }) => code);
    expect([codes, read({ cwd }, "s.csv")]).toEqual([[0, 0, 1], expect.stringContaining(",pong\n")]);
  });

  test.each(["s.rondo.yaml", "s.csv"])("never overwrites %s", async (file) => {
    const run = await refrain(["init", "s.rondo.yaml", ...SCRIPTED_WORDS], {
      files: { "server.mjs": drifting(), [file]: "mine" },
    });
    expect([run.code, read(run, file)]).toEqual([2, "mine"]);
  });

  test("keeps a configured server's credentials out of the rondo", async () => {
    const config = {
      mcpServers: { shop: { command: SCRIPTED_WORDS[0], args: ["server.mjs"], env: { KEY: "secret" } } },
    };
    const run = await refrain(["init", "s.rondo.yaml", "shop"], {
      files: { "server.mjs": drifting(), ".mcp.json": JSON.stringify(config) },
    });
    expect(run.stderr).toContain("plays only from this folder");
    expect(read(run, "s.rondo.yaml")).toContain("\nserver: shop\nstrict: true\nhosts: [common]\ndata:");
  });
});

describe("hum", () => {
  const hum = (...words) => refrain(["hum", ...wordsOf(everything), "stdio", "--its-own-flag", "--", ...words]);

  test("prints the output alone, with arguments typed by the schema", async () => {
    expect(await hum("get-sum", "a=1", "b=2.5")).toMatchObject({
      code: 0,
      stdout: "The sum of 1 and 2.5 is 3.5.\n",
      stderr: "",
    });
    expect((await hum("echo", "message=007=x")).stdout).toBe("Echo: 007=x\n");
  });

  test.each([
    [["get-sum", "a=1"], 1, "the tool returned an error"],
    [["get-sum", "a=one", "b=2"], 2, 'a must be a number, not "one"'],
    [["ecko"], 2, 'did you mean "echo"?'],
    [["echo", "message"], 2, "key=value"],
  ])("%j exits %i", async (words, code, message) => {
    expect(await hum(...words)).toMatchObject({ code, stdout: "", stderr: expect.stringContaining(message) });
  });

  test("without -- says how it is used, and without a server exits 3", async () => {
    expect(await refrain(["hum", "node", "echo"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("then --"),
    });
    expect((await refrain(["hum", "no-such-program", "--", "echo"])).code).toBe(3);
  });
});

describe("--output json", () => {
  const server = script(() => ({
    raw: { run: () => ({ content: [], structuredContent: { id: JSON.rawJSON("9007199254740993"), ui: "\u009b" } }) },
    sorry: { run: () => ({ content: [{ type: "text", text: "no" }], isError: true }) },
    broken: { run: () => ({ error: { code: -32603, message: "oops" } }) },
    leak: {
      inputSchema: { type: "object", properties: { [process.env.API_TOKEN]: { const: process.env.API_TOKEN } } },
      run: () => ({ content: [], structuredContent: { [process.env.API_TOKEN]: process.env.API_TOKEN } }),
    },
  }));
  const files = { "server.mjs": server };
  const env = { API_TOKEN: "s3cr3t-0f-the-day" };
  const hum = (tool) => refrain(["hum", "--output", "json", ...SCRIPTED_WORDS, "--", tool], { files, env });

  test.each([
    ["raw", 0, '{"content":[],"structuredContent":{"id":9007199254740993,"ui":"\\u009b"}}'],
    ["sorry", 1, '{"content":[{"type":"text","text":"no"}],"isError":true}'],
    ["broken", 1, '{"code":-32603,"message":"oops"}'],
    ["leak", 0, '{"content":[],"structuredContent":{"***":"***"}}'],
  ])("hum prints the whole answer of %s, and exits %i", async (tool, code, line) => {
    expect(await hum(tool)).toMatchObject({ code, stdout: `${line}\n` });
  });

  test("docs gives every list as the server has it", async () => {
    const offer = JSON.parse((await refrain(["docs", ...wordsOf(everything), "--output", "json"])).stdout);
    expect(offer.serverInfo.name).toContain("everything");
    expect(offer.tools.find(({ name }) => name === "get-sum").inputSchema.required).toEqual(["a", "b"]);
    for (const list of ["resources", "resourceTemplates", "prompts"]) expect(offer[list]).not.toBeEmpty();
  });

  test("docs writes it to --out, with secrets masked in names too", async () => {
    const run = await refrain(["docs", ...SCRIPTED_WORDS, "--output", "json", "--out", "o.json"], { files, env });
    expect(JSON.parse(read(run, "o.json")).tools.at(-1).inputSchema.properties).toEqual({ "***": { const: "***" } });
  });

  test("another format is refused, and after -- the flag is the server's", async () => {
    const refused = await refrain(["docs", ...SCRIPTED_WORDS, "--output", "logs"], { files });
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("put -- before") });
    const words = ["--", ...SCRIPTED_WORDS, "--output", "logs"];
    expect((await refrain(["docs", ...words], { files, env })).code).toBe(0);
    expect((await refrain(["hum", ...words, "--", "raw"], { files, env })).code).toBe(0);
  });
});

describe("docs", () => {
  test("describes the tools, resources and prompts of server-everything", async () => {
    const run = await refrain(["docs", ...wordsOf(everything), "--out", "api/TOOLS.md"]);
    const page = read(run, "api/TOOLS.md");
    expect(page.match(/^## .*/gm)).toEqual(["## Tools", "## Resources", "## Resource templates", "## Prompts"]);
    expect(page).toContain("| `message` | string | yes | Message to echo |");
  });

  test("never overwrites the server's own file", async () => {
    const run = await refrain(["docs", "--out", "server.mjs", ...SCRIPTED_WORDS], {
      files: { "server.mjs": drifting() },
    });
    expect([run.code, read(run, "server.mjs")]).toEqual([2, drifting()]);
  });

  test("a server's text stays text", async () => {
    const server = script(() => {
      const text = "# h\n```\n<script>x</script>\n- [a](b) | c *d* ![e](f)\n===\n1. g\n\n    h &amp; \\";
      return {
        "a`|\nb": {
          description: text,
          inputSchema: { type: "object", properties: { "x|`y": { description: text, default: "|\\|" } } },
        },
      };
    });
    const { stdout } = await refrain(["docs", ...SCRIPTED_WORDS], { files: { "server.mjs": server } });
    const html = Bun.markdown.html(stdout);
    const tags = new Set([...html.matchAll(/<(\w+)/g)].map(([, tag]) => tag));
    expect([...tags].sort()).toEqual([
      "br",
      "code",
      "h1",
      "h2",
      "h3",
      "p",
      "table",
      "tbody",
      "td",
      "th",
      "thead",
      "tr",
    ]);
    expect([html.match(/<h\d/g).length, html.match(/<td/g).length]).toEqual([3, 4]);
    expect(html).toContain("- [a](b) | c *d* ![e](f)");
  });
});
