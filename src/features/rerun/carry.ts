import { asFatal } from "../../base/fatal.ts";
import { uncounted } from "../../base/result.ts";
import type { Row } from "../../base/row.ts";
import { CaseEmitter } from "../../run/cases.ts";
import type { Hooks, SuiteContext } from "../../run/hooks.ts";
import type { CarriedCase } from "./earlier-runs.ts";

async function* rowsOf(batches: AsyncIterable<readonly (Row | undefined)[]>): AsyncGenerator<Row, undefined> {
  for await (const batch of batches) yield* batch as readonly Row[];
}

/** Plays a rondo with a table, and puts the cases that are carried over among those that play, in the table's order. */
export async function playCarrying(
  suite: SuiteContext,
  play: (suite: SuiteContext) => Promise<void>,
  earlierCaseOf: (row: Row) => CarriedCase | undefined,
): Promise<void> {
  const { selection, signal } = suite;
  const rows = rowsOf(selection.carriedRows());
  let next = (await rows.next()).value;
  let earlier: CarriedCase | undefined;
  // The row may have moved, so its case gets today's name, number and source.
  const cases = new CaseEmitter(selection.rondo, {
    digestOf: suite.digestOf,
    occurrenceOf: suite.occurrenceOf,
    emit: (event) => event.type === "case" && suite.emit({ ...event, result: { ...event.result, ...earlier } }),
  });

  async function carryBefore(number: number): Promise<void> {
    for (; next && next.number < number && !signal.aborted; next = (await rows.next()).value) {
      earlier = earlierCaseOf(next);
      // A row that only leads up to a chosen one cannot make the run pass by itself.
      if (earlier && !selection.isAskedFor(next)) earlier = { ...earlier, steps: earlier.steps.map(uncounted) };
      if (earlier) cases.row({ row: next, steps: earlier.steps });
      await suite.backlog();
    }
  }

  let queue = Promise.resolve();
  const inTurn = (work: () => Promise<void> | void): void => {
    queue = queue.then(work).catch((error) => suite.abort(asFatal(error)));
  };
  const emit: SuiteContext["emit"] = (event) => {
    const number = event.type === "case" ? event.result.row?.number : undefined;
    if (number) inTurn(() => carryBefore(number));
    inTurn(() => suite.emit(event));
  };
  // Carrying must not add to the time of a call. The row before is handed in just after this one starts, hence twice.
  const waiting: Hooks = { aroundScenario: (scenario, own) => queue.then(() => queue).then(() => own(scenario)) };
  try {
    await play({ ...suite, emit, hooks: [waiting, ...suite.hooks] });
    inTurn(() => carryBefore(Number.POSITIVE_INFINITY));
  } finally {
    await queue;
    await rows.return(undefined);
  }
}
