import { expect } from "bun:test";
import Papa from "papaparse";
import { parse } from "yaml";
import { law } from "./law.ts";
import { EXAMPLES, TRIALS } from "./trials.ts";

/** What each file says, with the cells of these columns taken out into `cells`. */
function meaningOf(files, columns) {
  const cells = [];
  const meanings = Object.entries(files).map(([name, text]) => {
    let meaning = text;
    if (name.endsWith(".csv")) meaning = Papa.parse(text, { header: true, skipEmptyLines: true }).data;
    else if (name.endsWith(".jsonl")) meaning = Bun.JSONL.parse(text);
    else if (name.endsWith(".rondo.yaml")) meaning = parse(text);
    const others = (key, value) =>
      columns.includes(key) && !String(value).startsWith("<<") ? void cells.push(value) : value;
    return [name, JSON.stringify(meaning, others)];
  });
  return { rest: Object.fromEntries(meanings), cells };
}

const sorted = (files) => Object.fromEntries(Object.entries(files).sort());

law(
  "a fill changes only its cells, writes no secret, and if it exits 0 so does the plain run",
  TRIALS.filled,
  { examples: EXAMPLES.filled, runs: 12, occurs: ["filled", "replaced", "passed", "failed"] },
  async (stage, { flags }, saw) => {
    const { unfilled, secrets } = stage.suite;
    const before = meaningOf(sorted(stage.files()), unfilled);
    const run = await stage.play([...flags.fill, unfilled.join(), ...flags.more]);
    const after = meaningOf(sorted(stage.files()), unfilled);

    expect(after.rest).toEqual(before.rest);
    expect(after.cells.filter((cell) => [...secrets].some((secret) => cell.includes(secret.slice(0, 8))))).toEqual([]);
    const changed = before.cells.filter((cell, index) => cell !== after.cells[index]);
    if (flags.fill[0] === "--fill") expect(changed, "cells that were not blank").not.toContain("stale");
    for (const cell of changed) saw(cell === "" ? "filled" : "replaced");
    const counted = (JSON.parse(run.stdout).written ?? []).reduce(
      (sum, { filled, replaced }) => sum + filled + replaced,
      0,
    );
    expect(counted, "the cells that the report counts").toBe(changed.length);

    saw(run.code === 0 ? "passed" : "failed");
    if (run.code !== 0) return;
    const plain = await stage.play([]);
    const verdicts = ({ code, cases }) => [code, cases.map(({ status }) => status)];
    expect(verdicts(plain)).toEqual(verdicts(run));
  },
);
