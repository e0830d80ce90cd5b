import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { workbook } from "../../scripts/workbook.ts";
import { folder } from "../support/folder.ts";
import { refrain, start } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { EVERYTHING, playRondo, read, SCRIPTED, script, serverBlock, why } from "../support/rondos.ts";
import { filesystem } from "../support/servers.ts";

const SERVER = script(() => {
  let turn = 0;
  const refusal = (text) => ({ content: [{ type: "text", text }], isError: true });
  return {
    say: {
      run({ text = "" }) {
        if (text === "refuse") return refusal("no such thing");
        if (text === "crash") process.exit(1);
        if (text === "turn") return `turn ${++turn}`;
        if (text === "edit") require("node:fs").appendFileSync(process.env.EDITED, "\n");
        if (text === "hang") return new Promise(() => console.error("hanging"));
        if (/^code /.test(text)) return { error: { code: Number(text.slice(5)), message: "rejected" } };
        return text.startsWith("^") ? JSON.parse(`"${text.slice(1)}"`) : text;
      },
    },
    count: {
      inputSchema: { type: "object", properties: { n: { type: "integer" } }, required: ["n"] },
      run: ({ n }) => (Number.isInteger(n) ? `n is ${n}` : refusal("n must be whole")),
    },
  };
});

const saying = (checks, more = "") =>
  `rondo:\n  - { tool: say, args: { text: <<text>> }, expect: { ${checks} }${more} }\n`;
const EQUALS = saying("equals: <<says>>");
const CONTAINS = saying("contains: <<says>>");

/** Fills, and gives the run with the `table` as it is afterwards. A fill that passes must leave a table that does. */
async function fill(rondo, table, flags = "--fill says", { file = "t.csv", args = [], files, ...options } = {}) {
  const common = [...(table ? ["--data", file] : []), ...args];
  const run = await playRondo(rondo, {
    server: SERVER,
    files: { ...(table && { [file]: table }), ...files },
    args: [...common, ...flags.split(" ")],
    ...options,
  });
  if (run.code === 0) {
    const plain = await refrain(["t.rondo.yaml", ...common], { cwd: run.cwd, env: options.env });
    expect(plain.code, plain.stdout + plain.stderr).toBe(0);
  }
  return { ...run, table: read(run, table ? file : "t.rondo.yaml"), whys: run.cases.map(why) };
}

describe("what is written", () => {
  test("blank cells are filled from a real server, and --refill replaces those that fail", async () => {
    const rondo = `${EVERYTHING}rondo:
  - tool: get-structured-content
    args: { location: <<city>> }
    expect: { json: { humidity: <<humidity>>, conditions: <<sky>> } }\n`;
    const table = "city,humidity,sky\nChicago,82.0,\nNew York,1,\n";
    const first = await fill(rondo, table, "--fill sky,humidity");
    expect([first.statuses, first.table]).toEqual([
      ["passed", "failed"],
      "city,humidity,sky\nChicago,82.0,Light rain / drizzle\nNew York,1,Cloudy\n",
    ]);
    const second = await fill(rondo, table, "--refill sky,humidity");
    expect([second.code, second.table]).toEqual([0, first.table.replace(",1,", ",82,")]);
    expect(second.json.written).toEqual([{ file: "t.csv", filled: 2, replaced: 1 }]);
    expect(second.stdout).toContain("t.csv  2 cells filled, 1 replaced");
  });

  test("a cell that passes stays, and so does a column that is not named", async () => {
    const run = await fill(
      saying("contains: <<says>>, equals: <<all>>"),
      "text,says,all\nabc,b,abc\ndef,x,old\n",
      "--refill says",
    );
    expect([run.statuses, run.table]).toEqual([["passed", "failed"], "text,says,all\nabc,b,abc\ndef,def,old\n"]);
  });

  test.each([
    ["t.csv", ",", 'text,a,b,c,d,e\n"TEXT",007,9007199254740993,1.234,null,"[1,""x""]"\n'],
    ["t.csv", ";", 'text;a;b;c;d;e\n"TEXT";007;9007199254740993;1.2340;null;"[1,""x""]"\n'],
    ["t.jsonl", "", '{"text":"TEXT","a":"007","b":9007199254740993,"c":1.234,"d":null,"e":[1,"x"]}\n'],
  ])("fields of json keep their types and digits in %s %s", async (file, delimiter, wanted) => {
    const text = '{"a":"007","b":9007199254740993,"c":1.234,"in":{"d":null,"e":[[1,"x"]]}}';
    const spelled = text.replaceAll('"', delimiter ? '""' : '\\"');
    const table = delimiter
      ? `${["text", ..."abcde"].join(delimiter)}\n"${spelled}"${delimiter.repeat(5)}\n`
      : `{"text":"${spelled}"}\n`;
    const rondo = saying("json: { a: <<a>>, b: <<b>>, c: <<c>>, in: { d: <<d>>, e: [<<e>>] } }");
    const run = await fill(rondo, table, "--fill a,b,c,d,e", { file });
    expect([run.code, run.table]).toEqual([0, wanted.replace("TEXT", spelled)]);
  });

  test("an item of an unordered list is written only where the whole check then holds", async () => {
    const rondo = saying("json: [{ id: 1, n: <<says>> }, { id: 2 }]", ", unordered: true");
    const rows = ['[{"id":1,"n":5},{"id":2,"n":6}]', '[{"id":2,"n":6},{"id":1,"n":5}]'];
    const run = await fill(
      rondo,
      rows.map((text) => `${JSON.stringify({ text, says: "" })}\n`).join(""),
      "--fill says",
      { file: "t.jsonl" },
    );
    expect([run.statuses, Bun.JSONL.parse(run.table).map(({ says }) => says)]).toEqual([
      ["passed", "failed"],
      [5, ""],
    ]);
  });

  test("an empty answer empties a cell of equals, and never switches contains off", async () => {
    expect((await fill(EQUALS, "text,says\n,old\n", "--refill says")).table).toBe('text,says\n,""\n');
    const run = await fill(CONTAINS, 'text,says\n,old\n"",\n', "--refill says");
    expect([run.statuses, run.table]).toEqual([["failed", "skipped"], 'text,says\n,old\n"",\n']);
  });

  test("outer spaces are kept for equals, unless their warning would fail the next run", async () => {
    const table = "text,says\n^ a\\u0020,\n";
    expect((await fill(EQUALS, table)).table).toBe('text,says\n^ a\\u0020," a "\n');
    expect((await fill(`strict: true\n${CONTAINS}`, table)).table).toBe("text,says\n^ a\\u0020,a\n");
    expect(await fill(`strict: true\n${EQUALS}`, table)).toMatchObject({ code: 1, table });
  });

  test("a cell is found through keys and a motif", async () => {
    const rondo = "keys: { wanted: <<says>> }\nrondo: [{ motif: m.yaml, with: { text: <<text>>, x: <<wanted>> } }]\n";
    const files = { "m.yaml": "- { tool: say, args: { text: <<text>> }, expect: { equals: <<x>> } }\n" };
    expect((await fill(rondo, "text,Says\nhi,\n", "--fill says", { files })).table).toBe("text,Says\nhi,hi\n");
  });

  test("rows in the rondo keep their comments, and get the keys that they lack", async () => {
    const rows = (...cells) => `data:
  - text: a # first${cells[0]}
  - { text: refuse${cells[1]} }
  - text: "^1.0"
    says:${cells[2]}
  - says: ${cells[3]}
    text: b${cells[4]}
  - {"text": "c"${cells[5]}}
${saying("contains: <<says>>, is_error: <<fails>>")}`;
    const run = await fill(rows("", "", "", "|\n      old\n      text", "", ""), undefined, "--refill says,fails");
    const fine = "\n    fails: false";
    expect(run.table).toBe(
      SCRIPTED +
        rows(
          `${fine}\n    says: a`,
          ", fails: true, says: no such thing",
          ` "1.0"${fine}`,
          "b",
          fine,
          ', "fails": false, "says": "c"',
        ),
    );
  });

  test("a rondo is left alone where an anchor would carry a cell into another row", async () => {
    const rondo = `data: [&a { text: a, says: "" }, { <<: *a, text: refuse }]\n${CONTAINS}`;
    expect(await fill(rondo)).toMatchObject({
      code: 2,
      table: SCRIPTED + rondo,
      stderr: expect.stringContaining("anchors"),
    });
  });

  test("a column for which no answer has a value is an error", async () => {
    const run = await fill(saying("json: { typo: <<says>> }"), "text,says\n{},\n");
    expect([run.code, run.stderr]).toEqual([2, expect.stringContaining('no answer had a value for column "says"')]);
  });
});

describe("errors", () => {
  const BOTH = saying("contains: <<says>>, is_error: <<fails>>, error_code: <<code>>");
  const TABLE = "text,says,fails,code\nrefuse,,,\nrefuse,,yes,\ncode -32602,,,\ncode -32000,,,\nfine,,true,\nfine,,,\n";

  test("one that the row does not expect is not written", async () => {
    const run = await fill(BOTH, TABLE, "--refill says,code");
    expect(run.statuses).toEqual(["failed", "passed", "failed", "failed", "failed", "passed"]);
    expect(run.table).toBe(TABLE.replace(",,yes", ",no such thing,yes").replace("fine,,,", "fine,fine,,"));
  });

  test("they are written where their columns are named", async () => {
    const run = await fill(BOTH, TABLE, "--refill says,fails,code");
    expect([run.code, ...run.table.split("\n").slice(1, -1)]).toEqual([
      0,
      "refuse,no such thing,true,",
      "refuse,no such thing,yes,",
      "code -32602,rejected,true,-32602",
      "code -32000,rejected,true,-32000",
      "fine,fine,false,",
      "fine,fine,,",
    ]);
  });

  test("arguments that the schema rules out are sent where is_error may be filled", async () => {
    const rondo = "rondo: [{ tool: count, args: { n: <<n>> }, expect: { is_error: <<fails>>, equals: <<says>> } }]";
    const run = await fill(rondo, "n,fails,says\n1,,\nx,,\n", "--fill fails,says");
    expect([run.code, run.table]).toEqual([0, "n,fails,says\n1,,n is 1\nx,true,n must be whole\n"]);
  });

  test("a fault keeps all of its row's cells from being written", async () => {
    const rondo = `rondo:\n  - { tool: say, args: { text: hi }, expect: { equals: <<first>> } }\n${BOTH.slice(7)}`;
    const run = await fill(rondo, "text,first,says,fails,code\ncrash,,,,\nb,,,,\n", "--refill first,says,fails,code");
    expect([run.statuses, run.table]).toEqual([
      ["errored", "passed"],
      "text,first,says,fails,code\ncrash,,,,\nb,hi,b,,\n",
    ]);
  });

  test("a row with a known bug is not filled", async () => {
    const run = await fill(`xfail: <<bug>>\n${EQUALS}`, "text,says,bug\na,right,B-1\nb,,\n", "--refill says");
    expect([run.code, run.table]).toEqual([0, "text,says,bug\na,right,B-1\nb,b,\n"]);
  });

  test("retry writes the answer of the last try", async () => {
    const rondo = saying("equals: <<says>>", `, retry: { until: 'output == "turn 3"', retries: 5, delay: 1ms }`);
    expect((await fill(rondo, "text,says\nturn,\n")).table).toBe("text,says\nturn,turn 3\n");
  });
});

describe("what is never written", () => {
  test.each([
    ["a formula", "^\\u003dA1", "a spreadsheet would run it"],
    ["a list that starts as a formula does", "^- one", "a spreadsheet would run it"],
    ["a secret", "^is hunter\\u0032-hunter-42x", "it holds a secret", { env: { SHOP_TOKEN: "hunter2-hunter-42x" } }],
    ["a character that the encoding lacks", "^\\u8a9e", "windows-1252 lacks", { args: ["--encoding", "latin1"] }],
    ["half a character", "^\\ud800", "utf-8 lacks"],
    ["a value that differs between plays", "turn", "differs between the row's answers", { args: ["--repeat", "2"] }],
  ])("%s fails its row, and the others are filled", async (_, text, reason, ...[options]) => {
    const run = await fill(
      saying("contains: <<says>>", ", ignore_errors: true"),
      `text,says\n${text},\n^-5,\n`,
      "--fill says",
      options,
    );
    expect([run.code, run.whys, run.table]).toEqual([
      1,
      [expect.stringContaining(reason), ""],
      `text,says\n${text},\n^-5,-5\n`,
    ]);
    expect(run.stdout).not.toContain("hunter2");
  });

  test("JSON takes a formula, and escapes what its encoding lacks", async () => {
    const run = await fill(EQUALS, '[{"text":"^=\\u8a9e"}]', "--fill says", {
      file: "t.json",
      args: ["--encoding", "latin1"],
    });
    expect(run.table).toBe('[{"text":"^=\\u8a9e","says":"=\\u8a9e"}]');
  });

  test("a secret that a later step, or a later row, captures", async () => {
    const rondo = `${EQUALS}  - { tool: say, args: { text: <<then>> }, echo: access_token }\n`;
    const sameRow = "text,then,says\n^s3cret\\u002dvalue,^s3cret\\u002dvalue,\n";
    expect(await fill(rondo, sameRow)).toMatchObject({ code: 1, table: sameRow });
    const laterRow = "text,then,says\n^s3cret\\u002dvalue,something-else,\nb,^s3cret\\u002dvalue,\n";
    expect(await fill(rondo, laterRow)).toMatchObject({ code: 2, table: laterRow });
  });

  test("a value that differs between steps, or between a loop's items", async () => {
    const table = "text,says\nturn,\nsame,\n";
    for (const rondo of [EQUALS + EQUALS.slice(7), saying("equals: <<says>>", ", loop: [1, 2]")])
      expect(await fill(rondo, table)).toMatchObject({
        statuses: ["failed", "passed"],
        table: "text,says\nturn,\nsame,same\n",
      });
  });

  test("a value that differs between crossed rows, also where it passes in one of them", async () => {
    const table = "text,says\nturn,turn 1\nsame,\n";
    const run = await fill(EQUALS, table, "--refill says", { args: ["--matrix", "x=1,2"] });
    expect([run.statuses, run.table]).toEqual([
      ["passed", "failed", "passed", "passed"],
      table.replace("same,", "same,same"),
    ]);
    expect(run.whys[1]).toContain("differs from that in row 1");
  });

  test("a value that differs between two rondos with one table", async () => {
    const rondo = (text) => `${SCRIPTED}data: t.csv\n${EQUALS.replace("<<text>>", text)}`;
    const files = {
      "server.mjs": SERVER,
      "a.rondo.yaml": rondo("<<a>>"),
      "b.rondo.yaml": rondo("<<b>>"),
      "t.csv": "a,b,says\nx,x,\nx,y,\n",
    };
    const run = await play([".", "--fill", "says", "--parallel", "2"], { files });
    expect([run.code, read(run, "t.csv")]).toEqual([1, "a,b,says\nx,x,x\nx,y,\n"]);
  });

  test("text that | expand would fill in", async () => {
    const table = "text,says\n^\\u003c<text>>,\n";
    expect(await fill(saying("equals: <<says | expand>>"), table)).toMatchObject({ code: 1, table });
  });

  test("the workspace's path, but as a placeholder where the cell is expanded", async () => {
    const rondo = (check) => `workspace: { files: { a.txt: a } }\n${serverBlock(filesystem("<<workspace>>"))}rondo:
  - { tool: <<tool>>, grab: content, expect: { equals: ${check} } }\n`;
    const table = "tool,says\nlist_allowed_directories,\n";
    expect(await fill(rondo("<<says>>"), table)).toMatchObject({ code: 1, table });
    expect((await fill(rondo("<<says | expand>>"), table)).table).toBe(
      'tool,says\nlist_allowed_directories,"Allowed directories:\n<<workspace>>"\n',
    );
  });
});

describe("golden files", () => {
  const GOLDEN = saying("equals: <<says | file>>");
  const TABLE = "text,says\n=a,new/a.txt\nb,b.txt\nc,c.txt\n,empty.txt\n";
  const files = { "b.txt": "old", "c.txt": "c\n\n" };
  const texts = (run) => ["new/a.txt", "b.txt", "c.txt", "empty.txt"].map((file) => read(run, file));

  test("--fill writes those that are missing, and --refill also those that fail", async () => {
    const first = await fill(GOLDEN, TABLE, "--fill says", { files });
    expect([first.code, first.table, texts(first)]).toEqual([1, TABLE, ["=a", "old", "c\n\n", ""]]);
    const second = await fill(GOLDEN, TABLE, "--refill says", { files });
    expect([second.code, texts(second)]).toEqual([0, ["=a", "b", "c\n\n", ""]]);
    expect(second.stdout).toContain("golden files  2 files filled, 1 replaced");
  });

  test("none is written that two rows disagree on, or that is the table", async () => {
    const table = "text,says\na,g.txt\nb,./g.txt\nc,t.csv\nd,\n";
    const run = await fill(GOLDEN, table, "--refill says");
    expect([run.statuses, run.table, existsSync(join(run.cwd, "g.txt"))]).toEqual([
      ["passed", "failed", "failed", "failed"],
      table,
      false,
    ]);
  });
});

describe("the file", () => {
  test.each([
    ["t.csv", EQUALS, "text,says\nedit,\n"],
    ["t.rondo.yaml", `data: [{ text: edit }]\n${EQUALS}`, undefined],
  ])("%s is left alone where it changed meanwhile", async (file, rondo, table) => {
    const run = await fill(rondo, table, "--fill says", { env: { EDITED: file } });
    expect([run.code, run.table]).toEqual([2, `${table ?? SCRIPTED + rondo}\n`]);
    expect(run.stderr).toContain("changed while it was in use");
    expect(readdirSync(run.cwd).filter((name) => name.startsWith("."))).toEqual([]);
  });

  test("an interrupted run writes nothing", async () => {
    const table = "text,says\na,\nhang,\n";
    const run = start(["t.rondo.yaml", "--data", "t.csv", "--fill", "says", "--trace"], {
      files: { "server.mjs": SERVER, "t.rondo.yaml": SCRIPTED + EQUALS, "t.csv": table },
    });
    await run.stderr.until('"hang"');
    run.child.kill("SIGINT");
    const { code, stdout, stderr } = await run.finished;
    expect([code, read(run, "t.csv"), stdout + stderr]).toEqual([
      130,
      table,
      expect.stringContaining("nothing was written"),
    ]);
  });

  test("a link stays a link, and the file keeps its mode", async () => {
    const cwd = folder({ "server.mjs": SERVER, "t.rondo.yaml": SCRIPTED + EQUALS, "real.csv": "text,says\na,\n" });
    symlinkSync("real.csv", join(cwd, "t.csv"));
    chmodSync(join(cwd, "real.csv"), 0o600);
    await refrain(["t.rondo.yaml", "--data", "t.csv", "--fill", "says"], { cwd });
    expect([
      read({ cwd }, "real.csv"),
      lstatSync(join(cwd, "t.csv")).isSymbolicLink(),
      statSync(join(cwd, "real.csv")).mode & 0o777,
    ]).toEqual(["text,says\na,a\n", true, 0o600]);
  });

  test("bytes that its encoding would spell anew keep it from being written", async () => {
    // Shift_JIS has this sign twice.
    const table = Buffer.from("text,says,note\na,,\x87\x90\n", "latin1");
    const run = await fill(EQUALS, table, "--fill says", { args: ["--encoding", "shift_jis"] });
    expect([run.code, readFileSync(join(run.cwd, "t.csv"))]).toEqual([2, table]);
  });

  test("each row of appended tables goes into its own file", async () => {
    const files = { "more/b.jsonl": '{"Says":"","text":"007"}\n', "c.csv": "says;text\n;c\n" };
    const run = await fill(EQUALS, "text,says\na,\n", "--fill says", {
      files,
      args: Object.keys(files).flatMap((file) => ["--data", file]),
    });
    expect([run.table, ...Object.keys(files).map((file) => read(run, file))]).toEqual([
      "text,says\na,a\n",
      '{"Says":"007","text":"007"}\n',
      "says;text\nc;c\n",
    ]);
  });

  test("the report of a fill that wrote nothing spares no row of a rerun", async () => {
    const { cwd } = await fill(EQUALS, "text,says\nedit,\n", "--fill says --report tap=fill.tap", {
      env: { EDITED: "t.csv" },
    });
    const rerun = await refrain(["t.rondo.yaml", "--data", "t.csv", "--rerun", "fill.tap"], {
      cwd,
      env: { EDITED: "other" },
    });
    expect(rerun.code, rerun.stderr).toBe(1);
  });

  test("only the rows that play are filled", async () => {
    const run = await fill(EQUALS, "text,says\na,\nb,\nc,\n", "--fill says", {
      args: ["--row", "2-3", "--where", 'text != "c"'],
    });
    expect(run.table).toBe("text,says\na,\nb,b\nc,\n");
  });

  test("the rows of a scenario are filled in turn", async () => {
    const run = await fill(
      `scenario: <<flow>>\n${EQUALS}`,
      "flow,text,says\nf,turn,\nf,turn,old\nf,turn,\n",
      "--refill says",
    );
    expect(run.table).toBe("flow,text,says\nf,turn,turn 1\nf,turn,turn 2\nf,turn,turn 3\n");
  });
});

describe("with other features", () => {
  test("a key that appended JSON files lack is filled row by row", async () => {
    const files = { "a.json": '[{"text":"a"}]', "b.jsonl": '{"text":"b"}\n' };
    const data = ["--data", "a.json", "--data", "b.jsonl"];
    const { cwd } = await playRondo(CONTAINS, {
      server: SERVER,
      files,
      args: [...data, "--fill", "says", "--row", "2"],
    });
    expect([read({ cwd }, "a.json"), read({ cwd }, "b.jsonl")]).toEqual([files["a.json"], '{"text":"b","says":"b"}\n']);
    const rest = await play(["t.rondo.yaml", ...data, "--fill", "says"], { cwd });
    expect([rest.code, read({ cwd }, "a.json")]).toEqual([0, '[{"text":"a","says":"a"}]']);
  });

  test("no column is made up for a CSV file that is appended to JSON", async () => {
    const run = await fill(CONTAINS, "text\nb\n", "--fill says", {
      files: { "a.json": '[{"text":"a"}]' },
      args: ["--data", "a.json"],
    });
    expect([run.code, run.starts, read(run, "a.json")]).toEqual([2, [], '[{"text":"a"}]']);
  });

  test("an error that the server's refusals list is written as one", async () => {
    const server = SCRIPTED.replace("{", "{ refusals: [-32603], ");
    const run = await fill(
      server + saying("is_error: <<fails>>"),
      "text,fails\ncode -32603,\ncode -32001,\n",
      "--fill fails",
    );
    expect([run.statuses, run.table]).toEqual([["passed", "failed"], "text,fails\ncode -32603,true\ncode -32001,\n"]);
  });

  test("a baseline that differs still fails its row, whose cell is written so that --update can follow", async () => {
    const files = {
      "t.rondo.yaml.snap": JSON.stringify({ format: 2, cases: { "text=a": { say: "a" }, "text=b": { say: "old" } } }),
    };
    const run = await fill(EQUALS, "text,says\na,\nb,\n", "--fill says", { files });
    expect([run.statuses, run.table]).toEqual([["passed", "failed"], "text,says\na,a\nb,b\n"]);
  });
});

describe("what is refused before any call", () => {
  const TABLE = "text,says,note\na,,\n";
  const sheet = workbook({
    rows: ["text", "a"]
      .map((text, index) => `<row><c t="str"><v>${text}</v></c><c t="str"><v>${index ? "x" : "says"}</v></c></row>`)
      .join(""),
  });

  test.each([
    ["an argument", EQUALS, "says,text", "the rondo reads it here"],
    ["a part of a check", saying('equals: "is <<says>>"'), "says", "the rondo reads it here"],
    ["one text of several", saying("contains: [a, <<says>>]"), "says", "the rondo reads it here"],
    ["another check", saying("equals: <<says>>, not_contains: <<says>>"), "says", "the rondo reads it here"],
    ["a rule", saying(`equals: <<says>>, rule: 'row.says != "x"'`), "says", "the rondo reads it here"],
    ["a filter with no way back", saying("equals: <<says | url>>"), "says", "the rondo reads it here"],
    ["a secret", `secrets: [says]\n${EQUALS}`, "says", "it holds secrets"],
    ["a column that no check reads", EQUALS, "note", "no check reads it"],
    ["a misspelled column", EQUALS, "sayz", 'did you mean "says"'],
    ["an axis", `matrix: { x: [1] }\n${saying("equals: <<x>>")}`, "x", "matrix.x is no table"],
    ["a workbook", EQUALS, "says", "CSV UTF-8", { files: { "t.xlsx": sheet }, args: ["--data", "t.xlsx"] }],
    ["a pipe", EQUALS, "says", "save the rows in a file", { stdin: TABLE, args: ["--data", "-"] }],
  ])("%s", async (_, rondo, columns, reason, ...[options]) => {
    const args = [...(options?.args ?? []), "--fill", columns];
    const run = await playRondo(rondo, { server: SERVER, table: options ? undefined : TABLE, ...options, args });
    expect([run.code, run.starts, run.stderr]).toEqual([2, [], expect.stringContaining(reason)]);
  });
});
