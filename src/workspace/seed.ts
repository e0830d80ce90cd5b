import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { unavailable } from "../model/fatal.ts";
import { type Place, ProblemError } from "../model/problem.ts";
import { filledWords } from "../rondo/fill-server.ts";
import type { WorkspacePlan } from "../rondo/plan.ts";
import { reasonOf } from "../system/errno.ts";
import { besideFile } from "../system/files/paths.ts";
import { runToEnd } from "../system/process/run-to-end.ts";
import type { Scope } from "../template/scope.ts";
import { copyFixture } from "./copy.ts";
import { pathInside } from "./paths.ts";

export interface SeedOptions {
  /** The scope's `workspace` key is the folder. */
  readonly scope: Scope;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
}

function attempt(what: string, place: Place | undefined, work: () => void): void {
  try {
    work();
  } catch (error) {
    throw error instanceof ProblemError ? error : unavailable({ message: `cannot ${what}: ${reasonOf(error)}`, place });
  }
}

/** Fills an empty folder. When this resolves, every process that it started has ended. */
export async function seedWorkspace(
  folder: string,
  { copy, files, setup }: WorkspacePlan,
  options: SeedOptions,
): Promise<void> {
  const { scope, timeoutMs, signal } = options;
  if (copy) {
    const fixture = copy.pathTo(copy.render(scope));
    attempt(`copy ${fixture} into the workspace`, copy.place, () => copyFixture(fixture, folder));
  }
  for (const { path, content } of files) {
    const name = path.render(scope);
    attempt(`write ${name} in the workspace`, path.place, () => {
      const target = pathInside(folder, name, path.place);
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, content.render(scope));
    });
  }
  for (const { command, place } of setup) {
    const words = filledWords(command, scope);
    const problem = await runToEnd(words, { cwd: folder, timeoutMs, signal });
    signal?.throwIfAborted();
    if (!problem) continue;
    const isBesideRondo = words.some(
      (word) => existsSync(besideFile(place.file, word)) && !existsSync(resolve(folder, word)),
    );
    const hint = isBesideRondo
      ? "setup runs inside the workspace; name a file beside the rondo as <<rondo_dir>>/FILE"
      : problem.hint;
    throw unavailable({ ...problem, message: `the workspace's setup failed: ${problem.message}`, place, hint });
  }
}
