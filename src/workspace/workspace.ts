import { type Problem, problemOf } from "../model/problem.ts";
import { filledWords } from "../rondo/fill-server.ts";
import type { WorkspacePlan } from "../rondo/plan.ts";
import { onExit } from "../system/cleanup.ts";
import { type TempFolder, tempFolder } from "../system/files/temp.ts";
import { runToEnd } from "../system/process/run-to-end.ts";
import { type SeedOptions, seedWorkspace } from "./seed.ts";

/** The time for each teardown command, once a second signal has asked for an exit at once. */
const HURRIED_MS = 2000;

/** A temporary folder for servers to work in. */
export class Workspace {
  readonly #folder: TempFolder = tempFolder();
  readonly path: string = this.#folder.path;
  readonly #withdraw = onExit(() => this.#tearDownHurriedly());
  /** The commands that must still run before the folder goes, however the run ends. */
  #teardown: { readonly words: () => string[]; readonly place: Problem["place"] }[] = [];
  #isKept = false;

  seed(plan: WorkspacePlan, options: SeedOptions): Promise<void> {
    this.#teardown = plan.teardown.map(({ command, place }) => ({
      words: () => filledWords(command, options.scope),
      place,
    }));
    return seedWorkspace(this.path, plan, options);
  }

  /** Leaves the folder in place, both on `close` and when the process exits. */
  keep(): void {
    this.#isKept = true;
    this.#folder.keep();
  }

  /** Leaves the workspace to the user as it is, with whatever its setup has started. */
  abandon(): void {
    this.keep();
    this.#withdraw();
  }

  /** Runs every teardown command, also after one has failed, and removes the folder. Resolves to the problems. */
  async close(timeoutMs: number): Promise<Problem[]> {
    const problems: Problem[] = [];
    for (let next = this.#teardown.shift(); next; next = this.#teardown.shift()) {
      const { words, place } = next;
      const problem = await Promise.try(() => runToEnd(words(), { cwd: this.path, timeoutMs })).catch(problemOf);
      if (problem) problems.push({ ...problem, message: `the workspace's teardown failed: ${problem.message}`, place });
    }
    this.#withdraw();
    if (!this.#isKept) this.#folder.remove();
    return problems;
  }

  #tearDownHurriedly(): void {
    const options = { cwd: this.path, timeout: HURRIED_MS, killSignal: "SIGKILL", windowsHide: true } as const;
    for (const { words } of this.#teardown) {
      try {
        Bun.spawnSync(words(), { ...options, stdio: ["ignore", "ignore", "ignore"] });
      } catch {
        // Nobody is left to tell, and the other commands must still run.
      }
    }
  }
}
