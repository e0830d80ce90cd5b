import { existsSync } from "node:fs";
import { relative } from "node:path";
import type { Summary } from "../../base/event.ts";
import { Exit } from "../../base/fatal.ts";
import { isFailure } from "../../base/result.ts";
import { isWithin } from "../../base/system/files/links.ts";
import { counted } from "../../base/words.ts";
import type { Selection } from "../../rondo/scan.ts";
import type { Run } from "../../run/context.ts";
import type { Hooks } from "../../run/hooks.ts";
import type { RunOptions } from "../../run/options.ts";
import { runRondos } from "../../run/run-rondos.ts";
import type { RunListener } from "../../run/with-run.ts";

/** A path may be a folder, or the glob of a table. */
const isAmong = (file: string, paths: readonly string[]): boolean =>
  paths.some((path) => isWithin(path, file) || new Bun.Glob(relative(".", path)).match(relative(".", file)));

/** Under `--watch`, leaves out the rondos that have passed since their files last changed. So a green run speaks for all. */
export class PassedRondos {
  /** The files and folders that each rondo read when it last played. */
  readonly #paths = new Map<string, readonly string[]>();
  readonly #passed = new Set<string>();

  /** Any rondo may rest on the `shared` paths. */
  constructor(private readonly shared: readonly string[]) {}

  forget(changed: readonly string[]): void {
    for (const file of changed) {
      const readers = [...this.#paths].filter(([, paths]) => isAmong(file, paths));
      if (readers.length === 0 || isAmong(file, this.shared) || !existsSync(file)) this.#passed.clear();
      for (const [rondo] of readers) this.#passed.delete(rondo);
    }
  }

  async run(options: RunOptions, signal: AbortSignal, listener: RunListener): Promise<Summary> {
    const [played, failed] = [new Set<string>(), new Set<string>()];
    const hooksFor = async (run: Run): Promise<Hooks[]> => [
      ...((await options.hooksFor?.(run)) ?? []),
      {
        scan: ({ suite }) => (this.#passed.has(suite.file) ? { spares: () => true } : undefined),
        aroundSuites: (suites, play) => {
          for (const { rondo, count } of suites.selections) if (count > 0) played.add(rondo.suite.file);
          this.#note(suites.selections, run);
          return play(suites);
        },
      },
    ];
    const summary = await runRondos({ ...options, hooksFor }, signal, {
      onSecrets: listener.onSecrets?.bind(listener),
      onInputs: listener.onInputs?.bind(listener),
      onTrace: listener.onTrace?.bind(listener),
      backlog: listener.backlog?.bind(listener),
      onEvent(event) {
        if (event.type === "case" && isFailure(event.result)) failed.add(event.result.suite.file);
        return listener.onEvent(event);
      },
    });
    const isExplained = summary.exitCode === Exit.failed && summary.stopped.length === 0 && failed.isSubsetOf(played);
    if (summary.exitCode === 0 || (isExplained && !options.bail))
      for (const rondo of played.difference(failed)) this.#passed.add(rondo);
    return summary;
  }

  #note(selections: readonly Selection[], { inputs, notify }: Run): void {
    for (const { plan, suite, files } of selections.filter(({ count }) => count > 0).map(({ rondo }) => rondo))
      this.#paths.set(suite.file, [
        ...plan.sources.map(({ file }) => file),
        ...(plan.data && "files" in plan.data ? plan.data.files : []),
        ...[`${plan.file}.snap`, ...files, ...(inputs.likelyOf.get(plan.file) ?? [])],
      ]);
    if (this.#passed.size > 0)
      notify("note", {
        message: `left out ${counted(this.#passed.size, "rondo")} that passed and read no changed file`,
      });
  }
}
