import { suiteStatus } from "../tallies/suites.ts";
// What the templates need for the page's sections, worked out from the run's figures.

import { formatDuration } from "../../model/duration.ts";
import type { Panel } from "../../model/event.ts";
import { isFailure } from "../../model/result.ts";
import { counted, grouped } from "../../model/words.ts";
import { failingFirst } from "../panel-rows.ts";
import type { Suspect } from "../suspects.ts";
import type { SuiteTally } from "../tallies/suites.ts";
import type { TargetLatency } from "./latency.ts";
import { MARKS, STATUSES } from "./marks.ts";
import { causeView, suiteView } from "./plain-failures.ts";

/** A longer cell is a sentence, which a phone has no room for in a column. */
const LONGEST_FIGURE = 40;

/** A link to a view of the list. Without the script, it leads somewhere only if it `hasAnchor`. */
export type LinkTo = (view: string) => { readonly view: string; readonly hasAnchor: boolean };

export function suiteRows(suites: readonly SuiteTally[], linkTo: LinkTo): object[] {
  if (suites.length < 2) return [];
  return suites.map((suite) => {
    const { file, name, counts, isLast } = suite;
    const status = suiteStatus(suite);
    const present = STATUSES.filter((one) => counts[one] > 0);
    return {
      name,
      file,
      status,
      isLast,
      mark: MARKS[status],
      link: name === undefined ? undefined : linkTo(suiteView(file)),
      counts: present.map((one) => ({ status: one, text: `${grouped(counts[one])} ${one}` })),
    };
  });
}

/** The values are set as code, unless one of them holds a backtick of its own. */
function findingParts(sentence: string, { values }: Suspect["groups"][number]): object[] {
  const parts = Object.entries(values).join().includes("`") ? [sentence] : sentence.split("`");
  return parts.map((text, at) => ({ text, isCode: at % 2 === 1 }));
}

export function suspectCards(suspects: readonly Suspect[], namesSuites: boolean, linkTo: LinkTo): object[] {
  return suspects.map(({ id, suite, cause, example, count, findings, groups }) => ({
    suite: namesSuites ? suite : undefined,
    cause,
    example: cause.endsWith(example) ? undefined : example,
    findings: groups.map((group, at) => findingParts(findings[at] ?? "", group)),
    rows: counted(count, "row"),
    link: linkTo(causeView(id)),
  }));
}

/** Those with a failure come first, as their failing rows do. */
export function panelTables(panels: readonly Panel[]): object[] {
  const fails = ({ rows }: Panel): number => Number(rows.some(({ status }) => status && isFailure({ status })));
  return panels
    .toSorted((a, b) => fails(b) - fails(a))
    .map(({ title, head, rows }) => {
      const hasMarks = rows.some(({ status }) => status);
      return {
        title,
        isWordy: rows.some(({ cells }) => cells.some((cell) => cell.length > LONGEST_FIGURE)),
        head: hasMarks && head.length > 0 ? ["", ...head] : head,
        rows: failingFirst(rows).map(({ status, cells }) => ({
          hasMarks,
          status,
          mark: status && MARKS[status],
          continues: hasMarks && !status,
          cells,
        })),
      };
    });
}

export function latencyRows(targets: readonly TargetLatency[]): object[] {
  const slowest = Math.max(...targets.map(({ p95 }) => p95));
  const width = (ms: number): string => `${Math.max(1, (100 * ms) / slowest).toFixed(1)}%`;
  return targets.map(({ target, calls, median, p95, max }) => ({
    target,
    figures: [grouped(calls), ...[median, p95, max].map(formatDuration)],
    median: width(median),
    p95: width(p95),
  }));
}
