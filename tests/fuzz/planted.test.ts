import { expect, test } from "bun:test";
import { BUGS } from "../servers/planted/bugs.ts";
import { shopRondo } from "../servers/planted/rondo.ts";
import { fuzz } from "./support.ts";

const size = (args) => [...JSON.stringify(args)].length;
/** A starting value stays whole, and an example need not use the schema's first choice. */
const SLACK = 8;

test("every planted bug is found once and shrunk", async () => {
  const run = await fuzz(shopRondo(), { args: ["--all-tools", "--strict", "--timeout", "1s", "--jobs", "4"] });
  const findings = run.cases.flatMap(({ name, findings }) => findings.map((one) => ({ ...one, tool: name.slice(6) })));
  const bugOf = ({ tool, kind, args }) =>
    BUGS.find((bug) => bug.tool === tool && bug.kind === kind && bug.triggers(args));
  expect(findings.map((one) => bugOf(one)?.name ?? one).sort()).toEqual(BUGS.map(({ name }) => name).sort());
  expect(findings.filter((one) => !one.repeats || size(one.args) > size(bugOf(one).example) + SLACK)).toEqual([]);
}, 180_000);

test("the mended server has no finding", async () => {
  const run = await fuzz(shopRondo("--mended"), { args: ["--all-tools", "--strict"] });
  expect(run.json.fuzz.findings).toBe(0);
  expect(new Set(run.statuses)).toEqual(new Set(["passed"]));
});
