import { distinctBy } from "../../base/collections.ts";
import { type JsonObject, sortedJson } from "../../base/json.ts";
import { lazy } from "../../base/lazy.ts";
import { QueryError } from "../../language/query/error.ts";
import { CallMaker } from "../../language/schema/generate/calls.ts";
import { restored } from "../../language/schema/generate/paths.ts";
import { fieldSlot, plainValue } from "../../language/schema/generate/plain.ts";
import type { FuzzOptions } from "./options.ts";
import type { Scene, Target } from "./targets.ts";
import type { Call } from "./trial.ts";

const MOST_ODD = 50;
const LONGEST_ODD = 2000;

/** A tool whose schema cannot be used is told of in its own case, and has no part in the others. */
function unlessUnusable<T>(make: () => T[]): () => T[] {
  return lazy(() => {
    try {
      return make();
    } catch (error) {
      if (error instanceof QueryError) return [];
      throw error;
    }
  });
}

/** A tool that may be called, in its own search or in another's. */
export class Player {
  /** Set once a call of it has hung or been slow in a sequence, so that no other search waits for it again. */
  isSlow = false;

  constructor(
    readonly target: Target,
    readonly scene: () => Scene,
    private readonly options: Pick<FuzzOptions, "runs" | "seed">,
  ) {}

  /** Throws a QueryError where the tool's schema cannot be used. */
  makerFor(starts: readonly JsonObject[]): CallMaker {
    return new CallMaker(this.target.tool.inputSchema ?? { type: "object" }, starts, this.target.kept);
  }

  readonly maker = lazy(() => this.makerFor(this.scene().starts.map(({ args }) => args)));

  /** With the routes of the steps that it starts from. */
  call(args: JsonObject): Call {
    const { starts } = this.scene();
    const routes = starts.flatMap(({ routes = [] }) => routes);
    return { tool: this.target.tool.name, args, meta: starts[0]?.meta, routes };
  }

  maySend(args: JsonObject): boolean {
    const maker = this.maker();
    return maker.isValid(args) && maker.starts.some((start) => maker.maySend(args, start));
  }

  /** An ordinary value for each argument that these lack. */
  filledOut(args: JsonObject): JsonObject {
    const { root } = this.maker();
    const all = root.node.fields.map((name) => [name, plainValue(fieldSlot(root, name))]);
    return { ...Object.fromEntries(all), ...args };
  }

  /** Arguments that are likely to work: the least, those of the rondo, and all that there are. */
  readonly plain = unlessUnusable((): JsonObject[] => {
    const { starts } = this.maker();
    const least = this.makerFor([]).starts.map((args) => restored(args, starts[0] ?? args, this.target.kept));
    const all = [...least, ...starts, ...least.map((args) => this.filledOut(args))];
    return distinctBy(all, sortedJson).filter((args) => this.maySend(args));
  });

  /** An even sample of the valid calls that its own search sends. */
  readonly odd = unlessUnusable((): JsonObject[] => {
    const all = [...this.maker().calls(this.options.runs, this.options.seed)]
      .filter(({ args, violation }) => !violation && JSON.stringify(args).length <= LONGEST_ODD)
      .map(({ args }) => args);
    return all.filter((_, at) => at % Math.ceil(all.length / MOST_ODD) === 0);
  });
}
