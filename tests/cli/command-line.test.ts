import { describe, expect, test } from "bun:test";
import { version } from "../../package.json";
import { refrain } from "../support/refrain.ts";
import { MIRROR, playRondo, SCRIPTED } from "../support/rondos.ts";

test("--version", async () => {
  expect(await refrain(["--version"])).toMatchObject({ code: 0, stdout: `refrain ${version}\n` });
});

test("no arguments at all is not a pass", async () => {
  expect((await refrain([])).code).toBe(2);
});

test("a misspelled command is not taken for a file", async () => {
  expect(await refrain(["valdate", "x.yaml"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('did you mean "validate"?'),
  });
});

test.each([[["--reporter", "junit", "x.yaml"]], [["--reporter", "junit"]]])("%j blames the flag", async (args) => {
  expect(await refrain(args)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/play has no flag --reporter\n.*did you mean --report\?/),
  });
});

test("values keep their spelling, and a switch does not swallow the file", async () => {
  const files = { "007": `${SCRIPTED}rondo: [{ tool: mirror, args: { a: <<a>>, b: <<b>> } }]` };
  const run = await refrain(["--dry-run", "007", "-e", "a=1e3", "--data", "-"], { files, stdin: "b\n007\n" });
  expect(run.stdout).toContain('{"a":"1e3","b":"007"}');
});

describe("a wrong command line is exit 2, with failing reports", () => {
  test.each([
    [["--dta", "x"], "did you mean --data?"],
    [["-v"], "use --trace"],
    [["rows.csv"], "write --data rows.csv"],
    [["--server", "127.0.0.1:9/mcp"], "write http://127.0.0.1:9/mcp"],
    [["--vus", "2"], "it belongs to load"],
    [["--no-vus"], "has no flag --no-vus"],
    [["--bail", "--no-bail"], "cannot be used with"],
    [["--bail=no"], "takes no value"],
    [["--timeout", "--bail"], "needs a value"],
    [["--jobs", "1", "--jobs", "2"], "given twice"],
    [["--jobs", "0"], "from 1 up"],
    [["--timeout", "5"], "with its unit"],
    [["--output", "xml"], 'no report format named "xml"'],
    [["--report", "out.xml"], "FORMAT=FILE"],
    [["-e", "novalue"], "key=value"],
    [["--row", "3-1"], "such as 3 or 7-9"],
    [["--shard", "3/2"], "from 1 to N"],
    [["--shard", "1/2", "--coverage"], "cannot be used with"],
    [["--shard", "1/2", "--update"], "cannot be used with"],
    [["--prune"], "without --update"],
    [["--manifest", "m.json"], "without --coverage"],
    [["--where", "gone == 'a'"], 'no key named "gone"'],
    [["--server", "node 'x"], "unclosed"],
    [["--matrix", "a=1", "--matrix", "a=2"], '"a"'],
    [["gone.yaml"], "cannot read gone.yaml"],
  ])("%j", async (args, message) => {
    const run = await playRondo("rondo: [{ tool: mirror }]", { server: MIRROR, args });
    expect([run.code, run.starts]).toEqual([2, []]);
    expect(run.stderr).toContain(message);
  });
});
