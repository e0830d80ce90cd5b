import type { WorkspacePlan } from "../rondo/plan.ts";
import { type TempFolder, tempFolder } from "../system/temp.ts";
import { type SeedOptions, seedWorkspace } from "./seed.ts";

/** A temporary folder for servers to work in. */
export class Workspace {
  readonly #folder: TempFolder = tempFolder();
  #isKept = false;

  get path(): string {
    return this.#folder.path;
  }

  seed(plan: WorkspacePlan, options: SeedOptions): Promise<void> {
    return seedWorkspace(this.path, plan, options);
  }

  /** Leaves it in place, both on `remove` and when the process exits. */
  keep(): void {
    this.#isKept = true;
    this.#folder.keep();
  }

  remove(): void {
    if (!this.#isKept) this.#folder.remove();
  }
}
