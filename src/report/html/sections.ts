import type { Panel } from "../../model/event.ts";
import { isFailure } from "../../model/result.ts";
import { counted } from "../../model/words.ts";
import { failingFirst } from "../panel-rows.ts";
import { renderProblem } from "../problem-text.ts";
import type { Suspect } from "../suspects.ts";
import { type SuiteTally, suiteStatus } from "../tallies/suites.ts";
import type { FirstNotices } from "../tallies/warnings.ts";
import { figuresOf, MARKS } from "./marks.ts";
import { causeView, type PlainFailures, suiteView } from "./plain-failures.ts";

/** A longer cell is a sentence, which a phone has no room for in a column. */
const LONGEST_FIGURE = 40;

export function suiteRows(suites: readonly SuiteTally[], failures: PlainFailures): object[] {
  if (suites.length < 2) return [];
  return suites.map((suite) => {
    const status = suiteStatus(suite);
    const link = suite.name === undefined ? undefined : failures.linkTo(suiteView(suite.file));
    return { ...suite, status, mark: MARKS[status], link, counts: figuresOf(suite.counts) };
  });
}

/** The values are set as code, unless one of them holds a backtick of its own. */
function findingParts(sentence: string, { values }: Suspect["groups"][number]): object[] {
  const parts = Object.entries(values).join().includes("`") ? [sentence] : sentence.split("`");
  return parts.map((text, at) => ({ text, isCode: at % 2 === 1 }));
}

export function suspectCards(suspects: readonly Suspect[], namesSuites: boolean, failures: PlainFailures): object[] {
  return suspects.map(({ id, suite, cause, example, count, findings, groups }) => ({
    suite: namesSuites ? suite : undefined,
    cause,
    example: cause.endsWith(example) ? undefined : example,
    findings: groups.map((group, at) => findingParts(findings[at] ?? "", group)),
    rows: counted(count, "row"),
    link: failures.linkTo(causeView(id)),
  }));
}

/** Panels with a failure come first, as their failing rows do. */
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

export function noticeList(notices: FirstNotices): object | undefined {
  const { level, count } = notices;
  if (count === 0) return undefined;
  const texts = notices.take().map((problem) => renderProblem(level, problem));
  const title = level === "warning" ? "Warnings" : "Notes";
  return {
    id: `${level}s`,
    title,
    count,
    word: count === 1 ? level : `${level}s`,
    texts,
    leftOut: count - texts.length,
  };
}
