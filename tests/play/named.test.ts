import { describe, expect, test } from "bun:test";
import { splitCommand } from "../../src/base/system/process/shell.ts";
import { play } from "../support/reports.ts";
import { EVERYTHING, MIRROR, playRondo, read } from "../support/rondos.ts";

const say = (text, more = "") => `{ tool: say, args: { text: ${text} }${more && `, ${more}`} }`;
const names = (run) => run.cases.map(({ name }) => name);
const said = (run) => run.calls.map(({ args }) => args.text);
const playSaying = (rondo, ...args) => playRondo(rondo, { server: MIRROR, args });

const TESTS = `rondo:
  - name: first (a+b)
    block:
      - ${say("a", "echo: id")}
      - name: inner
        block: [${say("b", "name: second call, expect: { contains: x }")}]
  - name: borrows
    block: [${say("<<id>>c", "expect: { contains: x }")}]
  - name: has its own
    block: [${say("d", "echo: id")}, ${say("<<id>>e", "expect: { contains: x }")}]
  - ${say("<<item>>", "name: looped, loop: [f, g], expect: { equals: f }")}
`;

describe("a named block", () => {
  test("is one case without a table, and names the blocks inside it", async () => {
    const run = await playSaying(TESTS);
    expect(names(run)).toEqual(["first (a+b)", "borrows", "has its own", "looped [f]", "looped [g]"]);
    expect(run.statuses).toEqual(["failed", "failed", "failed", "passed", "failed"]);
    expect(run.cases[0].steps.map(({ name }) => name)).toEqual(["say", "inner > second call"]);
  });

  test.each([[["--repeat", "2"]], [["--dry-run"]]])("stays one case under %j", async (args) => {
    expect(names(await playSaying(TESTS, ...args)).slice(0, 3)).toEqual(["first (a+b)", "borrows", "has its own"]);
  });

  test("shows in a row's failure", async () => {
    const run = await playRondo(
      `${EVERYTHING}rondo:
  - name: greets <<who>>
    block: [{ tool: echo, args: { message: hi }, expect: { contains: <<who>> } }]`,
      { table: "who\nAda\n" },
    );
    expect(run.stdout).toContain("greets Ada > echo");
  });

  test("that fails writes none of its baselines", async () => {
    const run = await playSaying(
      `rondo:
  - { name: bad, block: [${say("early")}, ${say("late", "expect: { contains: x }")}] }
  - { name: good, block: [${say("fine")}] }`,
      "--update",
    );
    expect(read(run, "t.rondo.yaml").match(/result/g)).toHaveLength(1);
  });
});

describe("--grep", () => {
  test.each([
    ["own$", ["has its own"], ["d", "de"]],
    ["^borrows", ["first (a+b)", "borrows"], ["a", "b", "ac"]],
    [String.raw`\[g`, ["looped [g]"], ["g"]],
  ])("%s plays the cases that match, and those whose captures they need", async (pattern, cases, texts) => {
    const run = await playSaying(TESTS, "--grep", pattern);
    expect([names(run), said(run)]).toEqual([cases, texts]);
  });

  test.each([
    ["^Bo$", ["Bo"]],
    ["^row 1:", ["Ada"]],
  ])("%s chooses rows", async (pattern, texts) => {
    const options = { server: MIRROR, table: "who\nAda\nBo\nBob\n", args: ["--grep", pattern] };
    expect(said(await playRondo(`case: <<who>>\nrondo: [${say("<<who>>")}]`, options))).toEqual(texts);
  });

  test.each([
    ["nothing", "no case matches --grep nothing"],
    ["(", "invalid pattern"],
  ])("%s is refused", async (pattern, message) => {
    const run = await playSaying(TESTS, "--grep", pattern);
    expect([run.code, run.starts]).toEqual([2, []]);
    expect(run.stderr).toContain(message);
  });

  test("is in the rerun command of each case that needs no other", async () => {
    const run = await playSaying(TESTS);
    const again = [];
    for (const { rerun } of run.cases.filter(({ rerun }) => rerun))
      again.push(names(await play(splitCommand(rerun).slice(1), { cwd: run.cwd })));
    expect(again).toEqual([["first (a+b)"], names(run), ["has its own"], ["looped [g]"]]);
  });

  test("tells apart cases with one name, and never spells a secret", async () => {
    const failing = (name) => say("a", `name: ${name}, expect: { contains: x }`);
    const rondo = `keys: { api_token: s3cr.et+value }\nrondo: [${["same", "same", "<<api_token>>"].map(failing)}]`;
    expect((await playSaying(rondo)).cases.map(({ rerun }) => splitCommand(rerun).slice(3))).toEqual([
      ["--grep", "^same$"],
      ["--grep", String.raw`^same \(2\)$`],
      [],
    ]);
  });

  test("gives a case the same rerun command as a whole run does", async () => {
    const rondo = `rondo: [${say("a", "name: same")}, ${say("b", "name: same, expect: { contains: x }")}]`;
    const [{ rerun }] = (await playSaying(rondo, "--grep", "2")).cases;
    expect(splitCommand(rerun).slice(3)).toEqual(["--grep", String.raw`^same \(2\)$`]);
  });

  test("does not let --rerun spare the cases that it left out", async () => {
    const rondo = `rondo: [${say("<<item>>", "loop: [f, g], expect: { equals: f }")}]`;
    const { cwd } = await playSaying(rondo, "--grep", "f", "--report", "tap=first.tap");
    expect((await play(["t.rondo.yaml", "--rerun", "first.tap"], { cwd })).code).toBe(1);
  });
});
