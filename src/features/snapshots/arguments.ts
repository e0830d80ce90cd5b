import { textOf } from "../../base/json.ts";
import { lazy } from "../../base/lazy.ts";
import { problemsIn } from "../../base/problem.ts";
import type { Row } from "../../base/row.ts";
import { Scope } from "../../language/template/scope.ts";
import { AnyRowKeys } from "../../rondo/analysis/any-row-keys.ts";
import { capturedBy, childrenOf, namesReadIn, rootOf } from "../../rondo/analysis/walk.ts";
import { builtinsOf } from "../../rondo/builtins.ts";
import type { ActionStep, MotifStep, Step } from "../../rondo/plan.ts";
import { type Rondo, scopeOf } from "../../rondo/rondo.ts";

/** Gives the rondo's own keys and columns that a name stands for, where a step reads it. */
type Trace = (name: string) => readonly string[];

/** The rondo's own keys and columns that go into one call, also by way of captures and motifs. */
interface Sources {
  /** The ids of the step and of those around it. A motif's step has one entry for each use. */
  readonly path: readonly string[];
  readonly ofRequest: readonly string[];
  readonly ofLoop: readonly string[];
  readsTable?: boolean;
}

function sourcesIn(piece: unknown, trace: Trace): string[] {
  return [...new Set(namesReadIn(piece).flatMap(trace))];
}

function motifTrace(step: MotifStep, outer: Trace): Trace {
  const known = new Map<string, readonly string[]>();
  const trace: Trace = (name) => {
    const root = rootOf(name);
    const given = step.with.get(root);
    return known.getOrInsertComputed(root, () =>
      given ? sourcesIn(given, outer) : sourcesIn(step.keys.get(root), trace),
    );
  };
  return trace;
}

function sourcesOfCalls({ plan }: Rondo): Map<Step, Sources[]> {
  const found = new Map<Step, Sources[]>();
  const follow = (steps: readonly Step[], outer: Trace, captures: Map<string, string[]>, around: string[]): void => {
    const trace: Trace = (name) => [...(captures.get(rootOf(name)) ?? []), ...outer(name)];
    for (const step of steps) {
      const path = [...around, step.id];
      if (step.kind === "motif") follow(step.steps, motifTrace(step, trace), new Map(), path);
      else if (step.kind === "block") follow(childrenOf(step), outer, captures, path);
      else {
        const ofRequest = sourcesIn([step.value, step.options, step.answers], trace);
        const ofLoop = sourcesIn(step.loop, trace);
        found.getOrInsert(step, []).unshift({ path, ofRequest, ofLoop });
        for (const key of capturedBy(step)) captures.set(key, [...ofRequest, ...ofLoop, ...(captures.get(key) ?? [])]);
      }
    }
  };
  // A row of a scenario also reads what the rows before it have captured.
  const steps = [...plan.before, ...plan.steps, ...(plan.scenario ? plan.steps : []), ...plan.after];
  follow(steps, (name) => [name], new Map(), []);
  return found;
}

function textIn(scope: Scope, name: string): string | undefined {
  let text: string | undefined;
  problemsIn(() => {
    const binding = scope.find(name);
    text = binding && textOf(binding.value);
  });
  return text;
}

/** Tells where a call's arguments come from, and so whether a baseline was written for this very call. */
export class CallArguments {
  readonly #sources = lazy(() => sourcesOfCalls(this.rondo));
  readonly #withoutGiven: Rondo;

  constructor(private readonly rondo: Rondo) {
    this.#withoutGiven = { ...rondo, layers: { ...rondo.layers, overrides: new Map() } };
  }

  readsTable(step: ActionStep, path: readonly string[]): boolean {
    if (!this.rondo.table) return false;
    const sources = this.#of(step, path);
    sources.readsTable ??= [...sources.ofRequest, ...sources.ofLoop].some((name) => {
      const keys = new AnyRowKeys(this.#withoutGiven.layers, builtinsOf(this.rondo.plan));
      textIn(new Scope(keys), name);
      return name === "row" || keys.usedColumns.size > 0;
    });
    return sources.readsTable;
  }

  /** Whether `-e` or `--vars` has given that part of the call another value than it has in the rondo and its table. */
  isOverridden(part: "ofRequest" | "ofLoop", step: ActionStep, path: readonly string[], row: Row | undefined): boolean {
    if (this.rondo.layers.overrides.size === 0) return false;
    const [given, own] = [scopeOf(this.rondo, row), scopeOf(this.#withoutGiven, row)];
    return this.#of(step, path)[part].some((name) => textIn(given, name) !== textIn(own, name));
  }

  /** A hook's path has more in front. */
  #of(step: ActionStep, path: readonly string[]): Sources {
    const uses = this.#sources().get(step) ?? [];
    const found = uses.find((use) => Bun.deepEquals(use.path, path.slice(-use.path.length)));
    // The own step of a `together` may be played as a copy. It sends nothing, and has no loop.
    return found ?? { path, ofRequest: [], ofLoop: [] };
  }
}
