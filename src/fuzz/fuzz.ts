import { InputsHash, isDealtTo } from "../features/shards.ts";
import { StrictWarnings, strictRondo } from "../features/strict.ts";
import { asFatal, badInput } from "../model/fatal.ts";
import { type CaseResult, isFailure } from "../model/result.ts";
import { SearchTotals } from "../report/tallies.ts";
import { emptyPlan } from "../rondo/parse/read-plan.ts";
import type { Selection } from "../rondo/scan.ts";
import { selectOneRondo } from "../rondo/select.ts";
import { CaseEmitter } from "../run/cases.ts";
import type { Run } from "../run/context.ts";
import { DEFAULT_TIMEOUT_MS, playContextOf } from "../run/options.ts";
import { runInOrder } from "../run/ordered-pool.ts";
import { FoundFiles } from "./found/files.ts";
import { Fuzzer } from "./fuzzer.ts";
import type { FuzzOptions } from "./options.ts";
import { type Target, targetsOf, UNMARKED } from "./targets.ts";

async function selectionOf(options: FuzzOptions, run: Run, hash: InputsHash): Promise<Selection> {
  const hooks = [hash, { prepare: options.strict ? strictRondo : undefined }];
  if (options.paths.length > 0) return selectOneRondo("fuzz", options, run, { hooks, checksCells: true });
  const plan = { ...emptyPlan("--server"), name: "fuzz" };
  return selectOneRondo("fuzz", options, run, { hooks, plan, serversOnly: true });
}

function nothingToFuzz(targets: readonly Target[]): Error {
  if (targets.length === 0) return badInput({ message: "there is nothing to fuzz: the server lists no tools" });
  return targets.some(({ skipped }) => skipped === UNMARKED)
    ? badInput({
        message: "there is nothing to fuzz: no tool is left that is marked read-only",
        hint: "on data that you can throw away, pick tools with --tool NAME, or take all with --all-tools",
      })
    : badInput({ message: "there is nothing to fuzz: the rondo skips every chosen tool" });
}

/** Emits a case for each of this shard's tools. */
async function searchAll(targets: readonly Target[], fuzzer: Fuzzer, options: FuzzOptions, run: Run): Promise<void> {
  const totals = new SearchTotals();
  const report = (result: CaseResult | undefined, { name }: Target): void => {
    if (!result) return;
    const rerun = { command: "fuzz", file: options.paths[0], flags: [...options.rerunFlags, "--tool", name] };
    totals.add(result);
    run.emit({ type: "case", result, rerun: isFailure(result) ? rerun : undefined });
  };
  const progress = setInterval(() => run.emit({ type: "progress", ...fuzzer.progressAmong(targets) }), 100);
  try {
    await runInOrder([targets], {
      jobs: options.jobs,
      work: (target) => fuzzer.search(target),
      report,
      isHalted: () => run.signal.aborted,
      onError: (error) => run.abort(asFatal(error)),
      backlog: run.backlog,
    });
  } finally {
    clearInterval(progress);
  }
  const panel = totals.panel();
  if (panel) run.emit({ type: "panel", panel });
}

async function fuzzRondo(options: FuzzOptions, outer: Run, strict: StrictWarnings): Promise<void> {
  const run = strict.watching(outer);
  const hash = new InputsHash(run.secrets);
  const selection = await selectionOf(options, run, hash);
  const { rondo } = selection;
  strict.learn([rondo]);
  run.inputs.markComplete();
  const files = options.out === undefined ? undefined : new FoundFiles(options.out, rondo, options, run);
  // A short timeout is for finding hangs, and must not cut a server's start or the rondo's own calls short.
  const timeoutMs = Math.max(options.timeoutMs ?? 0, DEFAULT_TIMEOUT_MS);
  const context = { ...playContextOf({ ...options, timeoutMs }, run), expectsRestarts: true };
  const fuzzer = new Fuzzer(selection, { ...options, strict: rondo.plan.strict }, run, context);
  const { shard } = options;
  const suite = { ...rondo.suite, columns: [] };
  let own: Target[] = [];
  try {
    const targets = targetsOf(rondo, await fuzzer.survey(), options);
    own = targets.filter(({ number }) => isDealtTo(shard, number));
    const tools = targets.map(({ name, skipped }) => `${name} ${skipped !== undefined}`);
    const inputs = `${hash.of(options, [`${options.runs} ${options.seed} ${options.strict}`, ...tools])}-fuzz`;
    const isIdle = targets.every(({ skipped }) => skipped);
    run.emit({ type: "start", run: { inputs, shard, expectedRows: own.length === 0 && !isIdle ? 0 : undefined } });
    run.emit({ type: "suite", suite });
    await searchAll(own, fuzzer, options, run);
    if (isIdle) throw nothingToFuzz(targets);
  } finally {
    const afters = await fuzzer.close();
    const cases = new CaseEmitter({ ...rondo, suite }, run);
    if (own.length > 0) for (const steps of afters) cases.other("after", steps);
    await files?.write(fuzzer.searches, context, rondo.plan.strict);
    if (own.length > 0) for (const problem of strict.takeFailures()) cases.warning(problem);
  }
  if (run.isPassing() || run.hasFailed()) return;
  if (shard) run.emit({ type: "partial", havePassed: false });
  else throw badInput({ message: "no tool was explored, so nothing was checked" });
}

/** Plays the rondo once, and then looks for arguments that break each of its servers' tools. */
export async function fuzzServers(options: FuzzOptions, run: Run): Promise<void> {
  const strict = new StrictWarnings(run.notify);
  await fuzzRondo(options, run, strict).finally(() => strict.showRest());
}
