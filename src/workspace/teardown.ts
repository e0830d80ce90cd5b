import { type Problem, problemOf } from "../model/problem.ts";
import { filledWords } from "../rondo/fill-server.ts";
import type { CommandPlan } from "../rondo/plan.ts";
import { onExit } from "../system/cleanup.ts";
import { runToEnd } from "../system/process/run-to-end.ts";
import type { Scope } from "../template/scope.ts";

/** For each command, once a second signal has asked for an exit at once. */
const HURRIED_MS = 2000;

/** The commands that must run before a workspace goes, however the run ends. */
export class Teardown {
  readonly #left: CommandPlan[];
  readonly cancel: () => void;

  constructor(
    commands: readonly CommandPlan[],
    private readonly folder: string,
    private readonly scope: Scope,
  ) {
    this.#left = [...commands];
    this.cancel = onExit(() => this.#runHurriedly());
  }

  /** Runs every command, also after one has failed, and resolves to the problems. */
  async run(timeoutMs: number): Promise<Problem[]> {
    const problems: Problem[] = [];
    for (let next = this.#left.shift(); next; next = this.#left.shift()) {
      const { command, place } = next;
      const running = Promise.try(() => runToEnd(filledWords(command, this.scope), { cwd: this.folder, timeoutMs }));
      const problem = await running.catch(problemOf);
      if (problem) problems.push({ ...problem, message: `the workspace's teardown failed: ${problem.message}`, place });
    }
    this.cancel();
    return problems;
  }

  #runHurriedly(): void {
    const options = { cwd: this.folder, timeout: HURRIED_MS, killSignal: "SIGKILL", windowsHide: true } as const;
    for (const { command } of this.#left) {
      try {
        Bun.spawnSync(filledWords(command, this.scope), { ...options, stdio: ["ignore", "ignore", "ignore"] });
      } catch {
        // Nobody is left to tell, and the other commands must still run.
      }
    }
  }
}
