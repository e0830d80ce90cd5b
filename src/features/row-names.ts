import { HashCounter } from "../base/collections.ts";
import { stableName } from "../base/result.ts";
import type { Row } from "../base/row.ts";
import { Redactor } from "../base/secrets/redactor.ts";
import { textHash } from "../base/words.ts";
import { asksFor } from "../report/flags.ts";
import type { Rondo } from "../rondo/rondo.ts";
import { rowName, rowValues } from "../rondo/rows.ts";
import { isFiltered } from "../rondo/select.ts";
import type { Feature } from "./feature.ts";
import { shardIn } from "./shards/shards.ts";

/** JUnit numbers the rows that have one name. Where a run plays only some, the others must count all the same. */
export const rowNames: Feature = {
  hooks({ line, options, run }) {
    if (!asksFor(line, "junit") || !(isFiltered(options) || shardIn(line))) return undefined;
    const redactor = new Redactor(run.secrets);
    const all = new Map<Rondo, Map<number, number>>();
    return {
      scan(rondo) {
        const [uses, repeats] = [new HashCounter(), all.getOrInsert(rondo, new Map())];
        const visit = (row: Row | undefined): void => {
          if (!row) return;
          const values = rowValues(rondo, row);
          const name = redactor.rowName(rowName(rondo, row, values));
          const stable = textHash(stableName({ name, suite: rondo.suite, row: redactor.row(values) }));
          const count = uses.add(stable);
          if (count > 1) repeats.set(row.number, count);
        };
        return rondo.table && { visit };
      },
      aroundSuite: (suite, play) =>
        play({ ...suite, occurrenceOf: (row) => all.get(suite.selection.rondo)?.get(row.number) }),
    };
  },
};
