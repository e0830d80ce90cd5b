import { asFatal, badInput } from "../../base/fatal.ts";
import { type CaseResult, isFailure, type StepResult, type Suite } from "../../base/result.ts";
import { settleAll } from "../../base/system/wait.ts";
import { counted, listed } from "../../base/words.ts";
import { InputsHash, isDealtTo } from "../../features/shards/shards.ts";
import { StrictWarnings, strictRondo } from "../../features/strict/strict.ts";
import { QueryError } from "../../language/query/error.ts";
import { SearchTotals } from "../../report/tallies.ts";
import { emptyPlan } from "../../rondo/parse/read-plan.ts";
import type { Selection } from "../../rondo/scan.ts";
import { selectOneRondo } from "../../rondo/select.ts";
import { CaseEmitter } from "../../run/cases.ts";
import type { Run } from "../../run/context.ts";
import type { Environment } from "../../run/environment/environment.ts";
import { EnvironmentPool } from "../../run/environment/environment-pool.ts";
import type { FailedAfters, PlayContext } from "../../run/hooks.ts";
import { DEFAULT_TIMEOUT_MS, playContextOf } from "../../run/options.ts";
import { runInOrder } from "../../run/ordered-pool.ts";
import { schemaWarnings } from "../../steps/checks/tool-schemas.ts";
import { Caller } from "./caller.ts";
import { searchedCase, searchWarnings, skippedCase } from "./cases.ts";
import { FoundFiles } from "./found/files.ts";
import { type FuzzOptions, HANG_MS } from "./options.ts";
import { Search } from "./search.ts";
import { type Survey, survey } from "./survey.ts";
import { sceneOf, type Target, targetsOf, UNMARKED } from "./targets.ts";

/** Runs the searches of one rondo. Each job has servers of its own, so that a crash is blamed on the right tool. */
class Fuzzer {
  readonly searches: Search[] = [];
  readonly #suite: Suite;
  readonly #idle: EnvironmentPool[] = [];
  readonly #afters: (readonly StepResult[])[] = [];
  #survey?: Survey;

  constructor(
    private readonly selection: Selection,
    private readonly options: FuzzOptions,
    private readonly run: Run,
    private readonly context: PlayContext,
  ) {
    this.#suite = { ...selection.rondo.suite, columns: [] };
  }

  async survey(): Promise<Survey> {
    const settings = { timeoutMs: this.context.timeoutMs, onAfters: this.#noteAfters };
    this.#survey = await this.#withPool((pool) => survey(this.selection, pool, this.run, settings));
    return this.#survey;
  }

  /** Undefined for a search that was cut short before it had found anything. */
  async search(target: Target): Promise<CaseResult | undefined> {
    if (target.skipped) return skippedCase(target, this.#suite, target.skipped);
    const { run, options } = this;
    const scene = sceneOf(target, this.selection.rondo, this.#survey as Survey);
    const limits = { timeoutMs: options.timeoutMs ?? HANG_MS, signal: run.signal };
    const use = (environment: Environment): Promise<CaseResult | undefined> =>
      this.#caseOf(new Search(target, scene, new Caller(environment, target, scene, limits), options));
    const { value, failedAfters } = await this.#withPool((pool) => pool.lend(scene.row, use));
    this.#noteAfters(failedAfters);
    return value;
  }

  progressAmong(targets: readonly Target[]): { fraction: number; text: string } {
    const total = (figure: (search: Search) => number): number =>
      this.searches.reduce((sum, search) => sum + figure(search), 0);
    const tools = targets.filter(({ skipped }) => !skipped).length;
    const calls = counted(
      total(({ caller }) => caller.calls),
      "call",
    );
    const findings = counted(
      total((search) => search.findings.all.length),
      "finding",
    );
    return {
      fraction: total(({ progress }) => progress) / Math.max(1, tools),
      text: `tool ${this.searches.length} of ${tools}, ${calls}, ${findings}`,
    };
  }

  /** Plays `after` and stops the servers. */
  async close(): Promise<FailedAfters> {
    return [...this.#afters, ...(await settleAll(this.#idle.map((pool) => pool.close()))).flat()];
  }

  readonly #noteAfters = (afters: FailedAfters = []): void => void this.#afters.push(...afters);

  async #withPool<T>(use: (pool: EnvironmentPool) => Promise<T>): Promise<T> {
    const pool = this.#idle.pop() ?? new EnvironmentPool(this.selection.rondo, this.context);
    return use(pool).finally(() => this.#idle.push(pool));
  }

  async #caseOf(search: Search): Promise<CaseResult | undefined> {
    const { run, options } = this;
    const { target } = search;
    const startedAt = performance.now();
    this.searches.push(search);
    try {
      await search.run();
    } catch (error) {
      if (!(error instanceof QueryError)) run.abort(asFatal(error));
      else {
        run.notify("warning", {
          message: `${target.name} was not explored: its inputSchema cannot be used: ${error.message}`,
        });
        if (search.findings.all.length === 0)
          return skippedCase(target, this.#suite, "not explored: its inputSchema cannot be used");
      }
    }
    search.progress = 1;
    const result = searchedCase(search, this.#suite, performance.now() - startedAt, options.strict);
    if (run.signal.aborted) return result.status === "failed" ? result : undefined;
    for (const warning of [
      ...schemaWarnings(target.tool, "inputSchema"),
      ...searchWarnings(search, result, options.strict),
    ])
      run.notify("warning", warning);
    return result;
  }
}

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
  const missed = fuzzer.searches.filter(({ caller }) => caller.hasMissed).map(({ target }) => target.name);
  if (missed.length > 0)
    run.notify("note", {
      message: `the fake APIs had no answer to some requests of ${listed(missed.sort())}, so the search may have stayed shallow`,
      hint: "each got a 404; a route with * or ** in its path answers more of them",
    });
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
  const context = {
    ...playContextOf({ ...options, timeoutMs }, run),
    expectsRestarts: true,
    apiWatcher: { answersFromDescriptions: true },
  };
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
  if (shard) run.emit({ type: "partial" });
  else throw badInput({ message: "no tool was explored, so nothing was checked" });
}

/** Plays the rondo once, and then looks for arguments that break each of its servers' tools. */
export async function fuzzServers(options: FuzzOptions, run: Run): Promise<void> {
  const strict = new StrictWarnings(run.notify);
  await fuzzRondo(options, run, strict).finally(() => strict.showRest());
}
