import { distinctBy } from "../../base/collections.ts";
import { asFatal, badInput } from "../../base/fatal.ts";
import { lazy } from "../../base/lazy.ts";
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
import type { FailedAfters, PlayContext } from "../../run/hooks.ts";
import { DEFAULT_TIMEOUT_MS, playContextOf } from "../../run/options.ts";
import { runInOrder } from "../../run/ordered-pool.ts";
import { schemaWarnings } from "../../steps/checks/tool-schemas.ts";
import { Caller } from "./caller.ts";
import { searchedCase, searchWarnings, skippedCase } from "./cases.ts";
import { FoundFiles } from "./found/files.ts";
import { type FuzzOptions, HANG_MS } from "./options.ts";
import { Player } from "./player.ts";
import { Search } from "./search.ts";
import { Stage } from "./stage.ts";
import { survey } from "./survey.ts";
import { sceneOf, type Target, targetsOf, UNMARKED } from "./targets.ts";

/** Runs the searches of one rondo. Each job has servers of its own, so that a crash is blamed on the right tool. */
class Fuzzer {
  readonly searches: Search[] = [];
  readonly #suite: Suite;
  readonly #idle: Stage[] = [];
  readonly #afters: (readonly StepResult[])[] = [];
  /** The tools that may be called, whichever are searched. */
  #players: readonly Player[] = [];

  constructor(
    private readonly selection: Selection,
    private readonly options: FuzzOptions,
    private readonly run: Run,
    private readonly context: PlayContext,
  ) {
    this.#suite = { ...selection.rondo.suite, columns: [] };
  }

  /** Plays the rondo, and gives the tools that the run reports on. */
  async survey(): Promise<Target[]> {
    const { selection, options } = this;
    const settings = { timeoutMs: this.context.timeoutMs, onAfters: this.#noteAfters };
    const found = await this.#onStage(({ pool }) => survey(selection, pool, this.run, settings));
    const targets = targetsOf(selection.rondo, found, options);
    const others = targetsOf(selection.rondo, found, { ...options, tools: [] });
    this.#players = distinctBy([...others, ...targets], ({ name }) => name)
      .filter(({ skipped }) => !skipped)
      .map(
        (target) =>
          new Player(
            target,
            lazy(() => sceneOf(target, selection.rondo, found)),
            options,
          ),
      );
    return targets;
  }

  /** Undefined for a search that was cut short before it had found anything. */
  async search(target: Target): Promise<CaseResult | undefined> {
    if (target.skipped) return skippedCase(target, this.#suite, target.skipped);
    const { run, options } = this;
    const players = this.#players.filter((each) => each.target.server === target.server);
    const player = players.find((each) => each.target === target) as Player;
    const scene = player.scene();
    const limits = { timeoutMs: options.timeoutMs ?? HANG_MS, signal: run.signal };
    return this.#onStage((stage) =>
      stage.during(scene.row, () =>
        this.#caseOf(new Search(player, players, new Caller(stage, target, scene, limits), options)),
      ),
    );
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
    await settleAll(this.#idle.map((stage) => stage.close()));
    return this.#afters;
  }

  readonly #noteAfters = (afters: FailedAfters = []): void => void this.#afters.push(...afters);

  async #onStage<T>(use: (stage: Stage) => Promise<T>): Promise<T> {
    const stage = this.#idle.pop() ?? new Stage(this.selection.rondo, this.context, this.#noteAfters);
    return use(stage).finally(() => this.#idle.push(stage));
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
  const missed = fuzzer.searches
    .filter((search) => search.unanswered && (search.isExplored || search.findings.all.length > 0))
    .map(({ target }) => target.name);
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
    const targets = await fuzzer.survey();
    own = targets.filter(({ number }) => isDealtTo(shard, number));
    const tools = targets.map(({ name, skipped }) => `${name} ${skipped !== undefined}`);
    const inputs = `${hash.of(options, [`${options.runs} ${options.seed} ${options.strict}${options.allTools ? " all" : ""}`, ...tools])}-fuzz`;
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
