import { expect } from "bun:test";
import { law } from "./law.ts";
import { foresee } from "./suites.ts";
import { EXAMPLES, TRIALS } from "./trials.ts";

const isFailing = ({ status }) => status === "failed" || status === "errored";

/** A run that ends early has played more or less by then. `after` fails once for each server that was started. */
function verdicts({ code, cases }) {
  if (code > 1) return { code };
  const lines = cases.map(({ rondo, name, status }) => `${rondo} ${name}: ${status}`);
  return { code, cases: [...new Set(lines)].sort() };
}

/** Reads a run in the terms of `foresee`. */
function observed({ rondos }, { code, cases }) {
  if (code > 1) return { code };
  const read = ({ file, hasTable }) => {
    const own = cases.filter(({ rondo }) => rondo === file);
    const failing = own.filter(isFailing).map(({ name }) => name);
    return {
      rows: own
        .filter((one) => one.row_number && !one.name.startsWith("after"))
        .map((one) => (isFailing(one) ? "failed" : one.status)),
      parts: hasTable
        ? []
        : [...new Set(failing.flatMap((name) => /^(?!warning).*?\b([a-c]\d+p)-/.exec(name)?.[1] ?? []))],
      warning: failing.some((name) => name.startsWith("warning: ")),
      after: failing.some((name) => name.startsWith("after")),
    };
  };
  return { code, rondos: rondos.map(read) };
}

/** Writes the trial's baselines, if it has any. Gives the flags that all its other runs share. */
async function prepare(stage, { flags, isStale }) {
  if (flags.baselines) await stage.play(["--update"], isStale && { LAWS_NOTE: "long ago" });
  return [...(flags.baselines ?? []), ...flags.all];
}

law(
  "shards, jobs, parallel rondos, reused servers, repeats and a TAP file give the plain run's verdicts",
  TRIALS.sameVerdicts,
  { examples: EXAMPLES.sameVerdicts, runs: 6, occurs: ["exit 0", "exit 1", "foreseen"] },
  async (stage, trial, saw) => {
    const { flags } = trial;
    const common = await prepare(stage, trial);
    const plain = await stage.play([...common, ...flags.plain]);
    saw(`exit ${plain.code}`);
    const foreseen = !flags.baselines && flags.all.length === 0 && foresee(stage.suite);
    if (foreseen) {
      expect(observed(stage.suite, plain), "the plain run").toEqual(foreseen);
      saw("foreseen");
    }
    expect(verdicts(await stage.judge(["report", "out/first.tap"])), "report").toEqual(verdicts(plain));
    expect(verdicts(await stage.play([...common, ...flags.paced])), flags.paced.join(" ")).toEqual(verdicts(plain));
    for (const shard of flags.shards) await stage.play([...common, ...flags.inShards, ...shard]);
    const merged = await stage.judge(["report", ...flags.shards.map((_, index) => `out/${index + 1}.tap`)]);
    expect(verdicts(merged), "merged shards").toEqual(verdicts(plain));
  },
);

law(
  "with nothing changed, a rerun, a rerun of that, and a rerun from shards have the first run's verdicts",
  TRIALS.rerun,
  { examples: EXAMPLES.rerun, runs: 8, occurs: ["exit 0", "exit 1", "spared", "from shards"] },
  async (stage, trial, saw) => {
    const { flags } = trial;
    const common = await prepare(stage, trial);
    const first = await stage.play([...common, ...flags.first]);
    // Under `--bail`, a run's cases depend on when it meets its first failure.
    const seen = (run) => (common.includes("--bail") && run.code > 0 ? { code: run.code } : verdicts(run));
    const again = await stage.play([...common, ...flags.again]);
    expect(seen(again), "the rerun").toEqual(seen(first));
    const third = await stage.play([...common, ...flags.third]);
    expect(seen(third), "the rerun of the rerun").toEqual(seen(first));
    if (first.code < 2 && !common.includes("--bail"))
      expect(third.calls.length, "its calls").toBeLessThanOrEqual(again.calls.length);
    saw(`exit ${first.code}`);
    if (again.calls.length < first.calls.length) saw("spared");
    if (common.includes("--coverage")) return;
    for (const shard of flags.shards) await stage.play([...common, ...shard]);
    const whole = await stage.play([...common, ...flags.fromShards]);
    expect(seen(whole), "the rerun from shards").toEqual(seen(first));
    if (whole.cases.some((one) => one.carried_over)) saw("from shards");
  },
);

law(
  "a recording replays with the same answers and verdicts however it is played, and recording again changes no byte",
  TRIALS.recordings,
  { examples: EXAMPLES.recordings, runs: 2, occurs: ["exit 0", "one row"] },
  async (stage, { flags }, saw) => {
    // No two answers are the same, so a request that gets another's entry shows.
    let answers = 0;
    using real = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => Response.json({ answer: ++answers }) });
    const record = () => stage.play(flags.record, { LAWS_UPSTREAM: real.url.origin });
    const heardIn = ({ calls }) => calls.map(({ say, heard }) => [say, ...heard].join(" / "));

    const first = await record();
    saw(`exit ${first.code}`);
    if (first.code > 1 || answers === 0) return;
    const recording = stage.files()["shop.har"];
    expect(
      [...stage.suite.secrets].filter((secret) => recording.includes(secret)),
      "recorded secrets",
    ).toEqual([]);

    async function replay(own) {
      const run = await stage.play(own);
      const recorded = heardIn(first);
      expect(
        heardIn(run).filter((line) => !recorded.includes(line)),
        `other answers under ${own.join(" ")}`,
      ).toEqual([]);
      return run;
    }
    expect(verdicts(await replay(flags.paced)), flags.paced.join(" ")).toEqual(verdicts(first));
    for (const shard of flags.shards) await replay(shard);
    expect(verdicts(await stage.judge(["report", "out/1.tap", "out/2.tap"])), "merged shards").toEqual(verdicts(first));
    if (!stage.suite.flags.includes("--row")) {
      const rows = (await replay(["--row", "2"])).cases.filter((one) => one.row_number);
      expect(verdicts(first).cases, "--row 2").toEqual(expect.arrayContaining(verdicts({ cases: rows }).cases));
      if (rows.length > 0) saw("one row");
    }

    answers = 0;
    await record();
    expect(stage.files()["shop.har"], "the second recording").toBe(recording);
  },
);
