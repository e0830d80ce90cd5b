import { expect } from "bun:test";
import { law } from "./law.ts";
import { EXAMPLES, TRIALS } from "./trials.ts";

const TIDE = { LAWS_TIDE: "high" };

const messagesIn = ({ cases }) =>
  cases.flatMap(({ steps }) => steps.flatMap(({ problems = [] }) => problems.map(({ message }) => message)));
const differences = (run, pattern = /differs? from/) => messagesIn(run).filter((message) => pattern.test(message));
const saidTo = (role, { calls }) =>
  [...new Set(calls.filter((call) => call.role === role).map(({ say }) => say))].sort();

/** Picks one thing in the reply to one of the run's calls, among those that `isCompared` by their part. */
function changeIn(run, { rondos }, [callPick, whatPick], isCompared) {
  const parts = rondos.flatMap((rondo) => rondo.parts);
  const calls = run.calls.filter(({ role, say, changes }) => {
    const part = parts.find(({ id }) => say.startsWith(`${id} `));
    return (
      role === "tested" && changes.length > 0 && part && isCompared(part) && !(part.uncompared && say.includes(" last"))
    );
  });
  if (calls.length === 0) return undefined;
  const { say, changes } = calls[callPick % calls.length];
  return { ...TIDE, LAWS_CHANGE: JSON.stringify({ say, what: changes[whatPick % changes.length] }) };
}

law(
  "the same server as reference gets every call, and differs in none",
  TRIALS.sameServer,
  { examples: EXAMPLES.sameServer, runs: 5, occurs: ["exit 0", "exit 1"] },
  async (stage, { flags }, saw) => {
    const run = await stage.play(flags.against, TIDE);
    // A broken reply errors its row on the reference too, which is no difference.
    const breaks = stage.suite.rondos.some(({ rows }) => rows.some(({ mood }) => /malformed|refused/.test(mood)));
    expect(differences(run, breaks ? undefined : /differs? from|reference/)).toEqual([]);
    if (run.code > 1) return;
    expect(saidTo("reference", run), "the reference's calls").toEqual(saidTo("tested", run));
    saw(`exit ${run.code}`);
  },
);

law(
  "one changed reply fails against the reference, and against the baselines",
  TRIALS.changedReply,
  {
    examples: EXAMPLES.changedReply,
    runs: 5,
    occurs: [
      "a difference from the reference",
      "a difference from a baseline",
      "the requests differ from the reference's",
      "the requests differ from their baseline",
    ],
  },
  async (stage, { flags, picks }, saw) => {
    const same = await stage.play(flags.against, TIDE);
    const hasComparisons = stage.suite.rondos.some(({ parts }) => parts.some((part) => !part.uncompared));
    if (!hasComparisons) return;
    // Where every call goes to a rondo's other server, nothing is compared.
    const reachesTested = same.calls.some(({ role }) => role === "tested");
    expect(same.code, "against the same server").toBe(reachesTested ? 0 : 2);
    const anyChange = changeIn(same, stage.suite, picks, () => true);
    if (anyChange) {
      const run = await stage.play(flags.against, anyChange);
      expect(run.code, "against the reference, with a changed reply").toBe(1);
      if (differences(run).length > 0) saw("a difference from the reference");
      differences(run).forEach(saw);
    }

    const update = await stage.play(flags.update);
    expect(update.code, "the update").toBe(0);
    expect((await stage.play(flags.compare, TIDE)).code, "against fresh baselines").toBe(0);
    // Unlike a difference from the reference, one from a baseline may be ignored or rescued. Only --snapshot
    // compares a call whose arguments -e or --vars has changed.
    const isCompared = (part) => !part.excused && (!part.isOverridden || flags.compare.includes("--snapshot"));
    const change = changeIn(update, stage.suite, picks, isCompared);
    if (!change) return;
    const run = await stage.play(flags.compare, change);
    expect(run.code, "against the baselines, with a changed reply").toBe(1);
    if (differences(run).length > 0) saw("a difference from a baseline");
    differences(run).forEach(saw);
  },
);
