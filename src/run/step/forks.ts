import { listOrEmpty } from "../../base/json.ts";
import type { Scope } from "../../language/template/scope.ts";
import { allSteps } from "../../rondo/analysis/walk.ts";
import type { Step } from "../../rondo/plan.ts";

/** Gives each member of a `together` a scope of its own, so that what it sees never depends on which came first. */
export class Forks {
  readonly #joins: (() => void)[] = [];

  readonly fork = (step: Step, scope: Scope): Scope => {
    const own = scope.fork();
    const itemsOf = (key: string) => listOrEmpty(scope.find(key)?.original);
    const lists = [...allSteps([step])].flatMap((each) => (each.kind === "action" && each.collect) || []);
    const lengths = new Map(lists.map((key) => [key, itemsOf(key).length]));
    this.#joins.push(() => {
      for (const [key, binding] of own.captures) {
        const added = lengths.has(key) && listOrEmpty(binding.original).slice(lengths.get(key));
        const items = added && [...itemsOf(key), ...added];
        scope.capture(key, items ? { value: JSON.stringify(items), original: items } : binding);
      }
    });
    return own;
  };

  /** Hands on the captures in the order in which the members are written. What they collected adds up. */
  join(): void {
    for (const join of this.#joins) join();
  }
}
