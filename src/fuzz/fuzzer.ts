import { schemaWarnings } from "../check/tool-schemas.ts";
import { asFatal } from "../model/fatal.ts";
import type { CaseResult, StepResult, Suite } from "../model/result.ts";
import { counted } from "../model/words.ts";
import { QueryError } from "../query/error.ts";
import type { Selection } from "../rondo/scan.ts";
import type { Run } from "../run/context.ts";
import type { Environment } from "../run/environment/environment.ts";
import { EnvironmentPool } from "../run/environment/environment-pool.ts";
import type { FailedAfters, PlayContext } from "../run/hooks.ts";
import { settleAll } from "../system/wait.ts";
import { Caller } from "./caller.ts";
import { searchedCase, searchWarnings, skippedCase } from "./cases.ts";
import { type FuzzOptions, HANG_MS } from "./options.ts";
import { Search } from "./search.ts";
import { type Survey, survey } from "./survey.ts";
import { sceneOf, type Target } from "./targets.ts";

/** Runs the searches of one rondo. Each job has servers of its own, so that a crash is blamed on the right tool. */
export class Fuzzer {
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
