import type { Problem } from "../model/problem.ts";
import type { WorkspacePlan } from "../rondo/plan.ts";
import { type TempFolder, tempFolder } from "../system/files/temp.ts";
import { type SeedOptions, seedWorkspace } from "./seed.ts";
import { Teardown } from "./teardown.ts";

/** A temporary folder for servers to work in. */
export class Workspace {
  readonly #folder: TempFolder = tempFolder();
  #teardown?: Teardown;
  #isKept = false;

  get path(): string {
    return this.#folder.path;
  }

  seed(plan: WorkspacePlan, options: SeedOptions): Promise<void> {
    this.#teardown = new Teardown(plan.teardown, this.path, options.scope);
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
    this.#teardown?.cancel();
  }

  /** Tears the workspace down and removes it. Resolves to the problems of the teardown. */
  async close(timeoutMs: number): Promise<Problem[]> {
    const problems = (await this.#teardown?.run(timeoutMs)) ?? [];
    if (!this.#isKept) this.#folder.remove();
    return problems;
  }
}
