import { expect } from "bun:test";
import { parse } from "yaml";
import { readJunit } from "../support/reports.ts";
import { law } from "./law.ts";
import { EXAMPLES, TRIALS } from "./trials.ts";

const STALE = "a row that is gone";

function* leaves(value, path) {
  if (typeof value !== "object" || value === null) return yield [path, value];
  for (const [key, inner] of Object.entries(value)) yield* leaves(inner, `${path} / ${key}`);
}

function* results(value, file) {
  if (typeof value !== "object" || value === null) return;
  if (value.result) yield [`${file} / ${value.name}`, JSON.stringify(value.result)];
  for (const inner of Object.values(value)) yield* results(inner, file);
}

/** Every baseline in the folder, by a path that holds its rondo, its row's word, its step's name and its item. */
function baselinesIn(stage) {
  const entries = Object.entries(stage.files()).flatMap(([file, text]) => {
    if (file.endsWith(".snap")) return [...leaves(parse(text).cases ?? {}, file)];
    return file.endsWith(".rondo.yaml") ? [...results(parse(text), file)] : [];
  });
  return Object.fromEntries(entries);
}

/** What the paths of a case's baselines hold: its row's word, or else its step's name and item. */
function marksOf({ name, row }) {
  if (row) return [row.word];
  return name.match(/\b[a-c]\d+p-\w+|\b(one|two|m|n|x|y)\b(?=\W*$)/g) ?? undefined;
}

function only(baselines, marks) {
  const isOwn = ([path]) => marks.every((mark) => new RegExp(`\\b${mark}\\b`).test(path));
  return Object.fromEntries(Object.entries(baselines).filter(isOwn));
}

/** One call meets an outage: in every play of it or in one, and on the reference too. */
function outageIn({ calls }, outage) {
  const frail = calls.filter(({ say }) => say.includes(" last"));
  if (!outage || frail.length === 0) return {};
  const { say } = frail[outage.pick % frail.length];
  return { LAWS_CHANGE: JSON.stringify({ say, what: "outage", play: outage.play, shared: true }) };
}

law(
  "a case that did not pass keeps its baselines, and a run that did not pass prunes nothing",
  TRIALS.keptBaselines,
  {
    examples: EXAMPLES.keptBaselines,
    runs: 12,
    occurs: ["rewritten", "kept by a failing case", "pruned", "not pruned"],
  },
  async (stage, { flags, outage, narrows }, saw) => {
    const first = await stage.play(flags.first);
    for (const [file, text] of Object.entries(stage.files()))
      if (file.endsWith(".snap")) stage.write(file, `${text}  "${STALE}":\n    "a step": "an answer"\n`);
    const before = baselinesIn(stage);

    const own = stage.suite.flags.map((word) => (narrows && word.startsWith("word=") ? word.split(",")[0] : word));
    const variables = { LAWS_NOTE: "since changed", ...outageIn(first, outage) };
    const second = await stage.judge([".", ...own, ...flags.second, ...flags.prune], variables);
    const after = baselinesIn(stage);

    for (const one of second.cases.filter(({ status }) => status !== "passed")) {
      const marks = marksOf(one);
      if (!marks || /^(warning|coverage): /.test(one.name)) continue;
      expect(only(after, marks), `the baselines of "${one.name}", which is ${one.status}`).toEqual(only(before, marks));
      if (one.status === "failed" && Object.keys(only(before, marks)).length > 0) saw("kept by a failing case");
    }
    const spoiled = Object.keys(before).filter(
      (path) => after[path] !== before[path] && after[path]?.includes("outage"),
    );
    expect(spoiled, "baselines that an unexpected error replaced").toEqual([]);

    const dropped = Object.keys(before).filter((path) => !(path in after));
    const mayPrune = second.code === 0 && flags.prune.length > 0;
    expect(
      dropped.filter((path) => !(mayPrune && path.includes(STALE))),
      "dropped baselines",
    ).toEqual([]);
    if (dropped.length > 0) saw("pruned");
    if (second.code === 1 && flags.prune.length > 0 && Object.keys(only(after, [STALE])).length > 0) saw("not pruned");
    if (Object.values(after).some((text) => text.includes("since changed"))) saw("rewritten");
  },
);

/** Gives the rondo's table a `note` column in front, and a new row on top. */
function grow(stage, rondo) {
  const { cells } = rondo.rows[0];
  const added = { cells: { ...cells, word: "fine-new", ...(cells.shows && { shows: "fine-new" }) } };
  const rows = [added, ...rondo.rows].map((row, index) => ({ cells: { note: `note ${index}`, ...row.cells } }));
  const written = { ...stage.suite, files: {}, flags: [] };
  const keys = rondo.table.keys({ ...rondo, rows }, written);
  written.files[rondo.file] = { ...stage.suite.files[rondo.file], ...keys };
  for (const [file, content] of Object.entries(written.files)) stage.write(file, content);
}

law(
  "a new row, or a column that the rondo does not read, orphans no baseline and changes no other JUnit name",
  TRIALS.keptIdentity,
  { runs: 10, occurs: ["grown"] },
  async (stage, { flags }, saw) => {
    const names = () => readJunit(stage.files()["out/names.xml"]).cases.map((one) => `${one.classname} ${one.name}`);
    await stage.play([...flags.first, ...flags.names]);
    const [baselines, named] = [baselinesIn(stage), names()];
    const grown = stage.suite.rondos.filter(({ hasColumns }) => hasColumns);
    for (const rondo of grown) grow(stage, rondo);

    const { code, stderr } = await stage.play([...flags.second, ...flags.names]);
    const isOld = (text) => !text.includes("fine-new");
    expect([code, stderr]).toEqual([0, expect.not.stringMatching(/unused baseline|new key|changed [1-9]/)]);
    expect(Object.entries(baselinesIn(stage)).filter(([path]) => isOld(path))).toEqual(Object.entries(baselines));
    expect([names().filter(isOld), new Set(names()).size]).toEqual([named, named.length + grown.length]);
    if (grown.length > 0) saw("grown");
  },
);
