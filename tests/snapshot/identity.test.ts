import { describe, expect, test } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { play } from "../support/reports.ts";
import { playRondo, read, SCRIPTED, script, why } from "../support/rondos.ts";

const server = script(() => {
  const said = [];
  const changed = (text) => (process.env.CHANGES && text.includes(process.env.CHANGES) ? `${text}!` : text);
  return {
    say: { run: ({ text }) => changed(`said ${text}`) },
    count: { run: () => `count ${said.push("")}` },
    first: { run: ({ text }) => said.push(text) && said[0] },
  };
});

const [RONDO, SNAP] = ["t.rondo.yaml", "t.rondo.yaml.snap"];
const rondoOf = (steps, top = "") => `${SCRIPTED}data: d.csv\n${top}\nrondo: [${steps}]`;
const SAY = "{ tool: say, args: { text: <<t>> }, expect: { contains: <<says>> } }";
const TABLE = "t,says\nx,said\ny,said\n";

const update = (steps, table, top, files) =>
  playRondo(rondoOf(steps, top), { server, files: { "d.csv": table, ...files }, args: ["--update"] });
const again = ({ cwd }, args = [], env = {}) => play([RONDO, ...args], { cwd, env });
const write = ({ cwd }, file, text) => writeFileSync(join(cwd, file), text);
const statuses = ({ cases }) => cases.map(({ status }) => status);
const keysOf = (run) => Object.keys(Bun.YAML.parse(read(run, SNAP)).cases);
const names = ({ junit }) => junit.cases.map(({ name }) => name);

describe("a row's key and its JUnit name", () => {
  const MOTIF = "keys: { k: <<a>> }\nrondo: [{ tool: say, args: { text: <<k>> }, expect: { contains: <<b>> } }]";
  test.each([
    ["an argument", SAY, "", "t=x"],
    ["a key", SAY.replace("<<t>>", "<<k>>"), "keys: { k: <<t>>, idle: <<u>> }", "t=x"],
    ["a condition", SAY.replace("tool", "when: row.u != '', tool"), "", "t=x, u=<<t>>"],
    ["a name and a mark", SAY.replace("tool", "name: <<u>>, tool"), "xfail: <<bug>>", "t=x"],
    ["a motif", "{ motif: m.yaml, with: { a: <<t>>, b: <<says>> } }", "", "t=x"],
    ["an expanded cell", "{ tool: say, args: { text: <<u | expand>> } }", "", "t=x, u=<<t>>"],
    ["a workspace", SAY, "workspace: { files: { f: <<u>> } }", "t=x, u=<<t>>"],
    ["case", SAY, "case: is <<says>>", "is said"],
  ])("with %s", async (_, steps, top, key) => {
    const run = await update(steps, "t,u,says,bug,note\nx,<<t>>,said,,n\n", top, { "m.yaml": MOTIF });
    expect([run.code, keysOf(run), names(run)]).toEqual([0, [key], [key]]);
  });

  test("stay under tags and -e", async () => {
    const run = await update(
      `${SAY}, { name: u, tags: [slow], tool: say, args: { text: <<u>> } }`,
      "t,u,says\nx,1,s\n",
    );
    for (const flags of [
      ["--skip-tags", "slow"],
      ["-e", "u=1"],
    ]) {
      const other = await again(run, ["--snapshot", ...flags]);
      expect([other.code, names(other)]).toEqual([0, ["t=x, u=1"]]);
    }
  });

  test("where only checks read the table", async () => {
    const run = await update("{ tool: count, expect: { contains: <<n>> } }", "n,note\n1,a\n2,b\n");
    expect([keysOf(run), names(run)]).toEqual([
      ["row", "row (2)"],
      ["n=1", "n=2"],
    ]);
  });

  test("of rows with equal calls are numbered, whichever of them a run plays", async () => {
    const run = await update(SAY, "t,says\nx,said\ny,said\nx,x\nx,d\n");
    expect([keysOf(run), names(run)]).toEqual([
      ["t=x", "t=x (2)", "t=x (3)", "t=y"],
      ["t=x", "t=y", "t=x (2)", "t=x (3)"],
    ]);
    expect(names(await again(run, ["--snapshot", "--row", "4"]))).toEqual(["t=x (3)"]);
    expect(names(await again(run, ["--grep", "^t=y$"]))).toEqual(["t=y"]);
    const shards = await Promise.all(["1/2", "2/2"].map((shard) => again(run, ["--snapshot", "--shard", shard])));
    expect(shards.map(names)).toEqual([
      ["t=x", "t=x (2)"],
      ["t=y", "t=x (3)"],
    ]);
    expect(names(await play(["report", ...shards.map(({ paths }) => paths.tap)]))).toEqual(names(run));
    const rerun = ["--snapshot", ...shards.flatMap(({ paths }) => ["--rerun", paths.tap])];
    const [whole, part] = [await again(run, rerun), await again(run, [...rerun, "--shard", "2/2"])];
    expect([whole.json.carried_over, names(whole), names(part)]).toEqual([4, names(run), names(shards[1])]);
  });

  test("of crossed rows and of scenarios", async () => {
    const step = "{ tool: count, args: { t: <<t>>, m: <<m>> } }";
    const run = await update(step, "s,t,note\nA,x,1\nA,x,2\n", "scenario: <<s>>\nmatrix: { m: [1, 2] }");
    const all = ["s=A, t=x, m=1", "s=A, t=x, m=1 (2)", "s=A, t=x, m=2", "s=A, t=x, m=2 (2)"];
    expect([keysOf(run), names(run)]).toEqual([all, all]);
  });

  test("the names of long rows and of secret ones differ, and show no secret", async () => {
    const long = "w".repeat(300);
    const table = `t,password\n${long}1,\n${long}2,\nx,Ann7hunter2Xw9\nx,Bob3opensesameQ\n`;
    const run = await update("{ tool: say, args: { text: <<t>>, p: <<password>> } }", table);
    expect(names(run).slice(2)).toEqual(["t=x, password=***", "t=x, password=*** (2)"]);
    expect(names(await again(run, ["--row", "2,4"]))).toEqual([names(run)[1], names(run)[3]]);
    expect(names(run)[1]).toMatch(/^t=w{198}… [0-9a-f]+$/);
  });

  test("the row's number stays in the properties and the failure", async () => {
    const [, failed] = (await again(await update(SAY, TABLE), [], { CHANGES: "y" })).junit.cases;
    expect([failed.properties.row_number, failed.body]).toEqual(["2", expect.stringMatching(/^row 2: t=y/)]);
  });
});

/** Both rows must still be held to their baselines, and an update must name the one that differs. */
async function expectKept(run, keys) {
  expect(statuses(await again(run, ["--snapshot"]))).toEqual(["passed", "passed"]);
  expect(statuses(await again(run, [], { CHANGES: "y" }))).toEqual(["passed", "failed"]);
  const { stderr } = await again(run, ["--update"], { CHANGES: "y" });
  expect(stderr).toContain(`added 0 baselines and changed 1 in ${SNAP}\n  changed  row 2: ${keys[1]}\n`);
  expect([keysOf(run), stderr.includes("unused")]).toEqual([keys, false]);
}

describe("baselines are kept", () => {
  const BOTH = SAY.replace("<<t>>", "<<t>>, u: <<u>>");
  const WIDE = "t,u,says\nx,1,said\ny,2,said\n";
  test.each([
    ["a note is added", [SAY, TABLE], [SAY, "note,t,says\na,x,said\nb,y,said\n"], ["t=x", "t=y"]],
    ["an expected cell changes", [SAY, TABLE], [SAY, "t,says\nx,x\ny,y\n"], ["t=x", "t=y"]],
    ["another column is read", [SAY, TABLE], [BOTH, WIDE], ["t=x, u=1", "t=y, u=2"]],
    ["a column is read no more", [BOTH, WIDE], [SAY, WIDE], ["t=x", "t=y"]],
    ["a column goes", [BOTH, WIDE], [SAY, TABLE], ["t=x", "t=y"]],
    ["columns change places", [BOTH, WIDE], [BOTH, "u,t,says\n1,x,s\n2,y,s\n"], ["u=1, t=x", "u=2, t=y"]],
    ["a column is renamed", [SAY, TABLE], [SAY.replace("<<t>>", "<<v>>"), `v${TABLE.slice(1)}`], ["v=x", "v=y"]],
    ["case is added", [SAY, TABLE], [SAY, TABLE, "case: is <<t>>"], ["is x", "is y"]],
  ])("where %s", async (_, before, [steps, table, top], keys) => {
    const run = await update(...before);
    write(run, RONDO, rondoOf(steps, top));
    write(run, "d.csv", table);
    await expectKept(run, keys);
  });

  test("where a note tells equal rows apart", async () => {
    const run = await update(SAY, "t,says\nx,said\nx,said\n");
    write(run, "d.csv", "t,says,note\nx,said,a\nx,said,b\n");
    expect(statuses(await again(run, [], { CHANGES: "x" }))).toEqual(["failed", "failed"]);
  });

  test("for the rondo's own rows, where the command line adds an axis", async () => {
    const run = await update(SAY.replace("<<t>>", "<<t>><<u>>"), TABLE, "keys: { u: one }");
    const axis = ["--matrix", "u=one,two"];
    expect(statuses(await again(run, axis, { CHANGES: "x" }))).toEqual(["failed", "passed", "passed", "passed"]);
    await again(run, [...axis, "--update"]);
    expect([keysOf(run).length, (await again(run, ["--snapshot"])).code]).toEqual([6, 0]);
  });

  test("from no row that has gone", async () => {
    const run = await update(SAY, TABLE);
    write(run, "d.csv", "t,says\nx,said\nz,said\n");
    expect((await again(run, ["--update"])).stderr).toMatch(/added 1 baseline and changed 0.*\n.*has 1 unused/);
  });
});

describe("a plain run is not green where", () => {
  const whys = ({ cases }) => cases.map(why);
  const LOST = expect.stringContaining("claimed by none");
  const SHIFTED = expect.stringContaining("has come or gone");

  test.each([
    ["case is reworded", SAY, "case: was <<t>>"],
    ["case is removed", SAY, ""],
  ])("%s", async (_, steps, top) => {
    const run = await update(SAY, TABLE, "case: is <<t>>");
    write(run, RONDO, rondoOf(steps, top));
    expect(whys(await again(run))).toEqual([LOST, LOST]);
    await again(run, ["--update", "--row", "1"]);
    expect(statuses(await again(run))).toEqual(["passed", "failed"]);
    await again(run, ["--update"]);
    expect((await again(run)).code).toBe(0);
  });

  test("the rondo reads other columns", async () => {
    const run = await update(SAY, "t,says\nx,said\n");
    write(run, "d.csv", "u,v,says\n1,2,said\n");
    write(run, RONDO, rondoOf(SAY.replace("<<t>>", "<<u>><<v>>")));
    expect(whys(await again(run))).toEqual([LOST]);
  });

  test("one label is reworded, though a row may be new", async () => {
    const run = await update(SAY, "t,about,says\nx,one,said\ny,two,said\n", "case: <<about>>");
    write(run, "d.csv", "t,about,says\nz,new,said\nx,one,said\ny,two,said\n");
    expect((await again(run)).code).toBe(0);
    write(run, "d.csv", "t,about,says\nx,one,said\ny,second,said\n");
    expect(statuses(await again(run))).toEqual(["passed", "failed"]);
  });

  test("one of the tables that share a file has lost its keys", async () => {
    const files = { "a.csv": "t,says\na,said\nb,said\n", "b.csv": "t,says\nc,said\n" };
    const run = await update(SAY, TABLE, "case: is <<t>>", files);
    const each = async (...flags) => {
      const codes = [];
      for (const data of [["--data", "a.csv"], ["--data", "b.csv"], []])
        codes.push((await again(run, [...data, ...flags])).code);
      return codes;
    };
    const stranger = await again(run, ["--data", "a.csv", "--strict"]);
    expect([stranger.code, stranger.stderr]).toEqual([0, expect.stringContaining("no row is compared")]);
    await each("--update");
    expect(Bun.YAML.parse(read(run, SNAP)).tables).toEqual({ "": 2, "a.csv": 2, "b.csv": 1 });
    for (const file of ["a.csv", "b.csv", "d.csv"]) write(run, file, `${read(run, file)}new,said\n`);
    expect(await each()).toEqual([0, 0, 0]);
    write(run, RONDO, rondoOf(SAY, "case: was <<t>>"));
    await again(run, ["--data", "a.csv", "--update", "--row", "1"]);
    expect((await again(run, ["--data", "b.csv", "--update"])).stderr).toContain("a.csv may need them");
    expect(await each()).toEqual([1, 0, 1]);
  });

  test.each([
    ["with a table", rondoOf(SAY)],
    ["in a loop", `${SCRIPTED}rondo: [{ tool: say, loop: [a], args: { text: <<item>> } }]`],
  ])("a step is renamed, %s", async (_, rondo) => {
    const run = await playRondo(rondo, { server, files: { "d.csv": TABLE }, args: ["--update"] });
    write(run, RONDO, rondo.replace("{ tool: say", "{ name: speaks, tool: say"));
    expect(whys(await again(run))[0]).toContain('a step "say');
    write(run, RONDO, rondo.replace("[{ tool: say", "[{ tool: count }, { tool: say"));
    expect((await again(run)).code).toBe(0);
  });

  // Without the doubt, each of these rows would match the baseline that it meets, or meet none.
  const FIRST = "{ tool: first, args: { text: <<t>> } }";
  const COUNT = "{ tool: count, args: { t: <<t>> } }";
  test.each([
    ["a row with an equal key has gone", COUNT, "t,note\nx,a\nx,b\n", "t,note\nx,b\n", ""],
    [
      "a row with another secret has come",
      FIRST.replace("<<t>>", "a, p: <<password>>"),
      "password\nAnn7hunter2Xw9\n",
      "password\nBob3opensesameQ\nAnn7hunter2Xw9\n",
      "",
    ],
    ["a row of a scenario has come again", FIRST, "s,t\nA,x\n", "s,t\nA,x\nA,x\n", "scenario: <<s>>"],
  ])("%s", async (_, steps, before, after, top) => {
    const run = await update(steps, before, top);
    write(run, "d.csv", after);
    expect(whys(await again(run))[0]).toEqual(SHIFTED);
    await again(run, ["--update", "--prune"]);
    expect((await again(run)).code).toBe(0);
  });

  test("a row with an equal key has come among rows whose answers differ", async () => {
    const run = await update(COUNT, "t,note\nx,a\nx,b\n");
    write(run, "d.csv", "t,note\nx,new\nx,a\nx,b\n");
    expect(whys(await again(run, ["--row", "3"]))).toEqual([SHIFTED]);
  });
});

describe("a file of format 1", () => {
  const stored = async (steps, table, cases, top) => {
    const files = { "d.csv": table, [SNAP]: JSON.stringify({ format: 1, cases }) };
    return playRondo(rondoOf(steps, top), { server, files, args: ["--snapshot"] });
  };
  const CASES = { "t=x, says=said, old=a": { say: "said x" }, "t=y, says=said, old=b, c=d": { say: "said y" } };

  test.each([
    ["as it was", 't,says,old\nx,said,a\ny,said,"b, c=d"\n'],
    ["with a note", 'note,t,says,old\n1,x,said,a\n2,y,said,"b, c=d"\n'],
    ["with other cells and a column less", "t,says\nx,x\ny,y\n"],
  ])("serves its table %s", async (_, table) => expectKept(await stored(SAY, table, CASES), ["t=x", "t=y"]));

  test("serves cells that look like pairs or numbers", async () => {
    const cases = {
      "t=x, t=1, says=s": { say: "said x, t=1" },
      "t=y, k=v (2), says=s": { say: "said y, k=v (2)" },
    };
    await expectKept(await stored(SAY, 't,says\n"x, t=1",s\n"y, k=v (2)",s\n', cases), ["t=x, t=1", "t=y, k=v (2)"]);
  });

  test("gives each of the rows with equal calls its own", async () => {
    const cases = { "t=x, n=b": { count: "count 1" }, "t=x, n=a": { count: "count 2" } };
    const run = await stored("{ tool: count, args: { t: <<t>> } }", "t,n\nx,b\nx,a\n", cases);
    expect([run.code, (await again(run, ["--update", "--prune"])).stderr]).toEqual([
      0,
      expect.stringContaining("changed 0"),
    ]);
    expect([keysOf(run), (await again(run, ["--snapshot"])).code]).toEqual([["t=x", "t=x (2)"], 0]);
  });

  test("serves a baseline that names another row's secret", async () => {
    const cases = {
      "password=***, n=1": { first: "<<secret password>>" },
      "password=***, n=2": { first: "<<secret password of password=***, n=1>>" },
    };
    const table = "password,n\nAnn7hunter2Xw9,1\nBob3opensesameQ,2\n";
    const run = await stored("{ tool: first, args: { text: <<password>> } }", table, cases);
    await again(run, ["--update"]);
    expect(read(run, SNAP)).toContain('"<<secret password of password=***>>"');
    expect([run.code, (await again(run, ["--snapshot"])).code]).toEqual([0, 0]);
  });

  test("is migrated by two updates at once, and a row that fails keeps its baseline", async () => {
    const run = await stored(SAY, "t,says\nx,said\ny,wrong\n", CASES);
    await Promise.all(["1", "2"].map((row) => again(run, ["--update", "--row", row], { CHANGES: "said" })));
    expect(Bun.YAML.parse(read(run, SNAP))).toEqual({
      format: 2,
      cases: { "t=x": { say: "said x!" }, "t=y": { say: "said y" } },
    });
  });
});

test("a long new baseline goes in the .snap file, and --update names a step that changed", async () => {
  const steps = [2, 3000].map((size) => `{ name: of ${size}, tool: say, args: { text: ${"w".repeat(size)} } }`);
  const run = await playRondo(`rondo: [${steps}]`, { server, args: ["--update"] });
  expect([read(run, RONDO).match(/said w+/g), existsSync(join(run.cwd, SNAP))]).toEqual([["said ww"], true]);
  expect(statuses(await again(run, [], { CHANGES: "www" }))).toEqual(["passed", "failed"]);
  expect((await again(run, ["--update"], { CHANGES: "w" })).stderr).toMatch(
    /added 0 baselines and changed 2 .*\n {2}changed {2}of 2\n {2}changed {2}of 3000\n/,
  );
});
