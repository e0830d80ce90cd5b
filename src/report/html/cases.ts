import { basename, isAbsolute, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { addNew } from "../../base/collections.ts";
import { type CaseResult, isFailure, type StepResult, type Suite } from "../../base/result.ts";
import { Spool } from "../../base/system/streams/sink.ts";
import { counted } from "../../base/words.ts";
import { callText, headline, notesOf, roundedMs, showsFailure } from "../outcome.ts";
import { COLOUR, jsonLine, type Paint, PLAIN, visible } from "../printable.ts";
import { failureLines, hasOutputs, outputLines } from "../result-text.ts";
import type { CauseCount, Suspect } from "../suspects/suspects.ts";
import type { Trait } from "../tallies.ts";
import { originText } from "../tested.ts";
import type { PageCase, PageSuite } from "./data.ts";
import { MARKS, renderFailure } from "./templates.ts";

function noteLine(note: string, paint: Paint): string {
  return `${paint.dim("note")}  ${visible(note)}`;
}

/** What a step of a dry run would send. */
function plannedCall(step: StepResult): string | undefined {
  return step.status === "skipped" && step.sent !== undefined ? visible(callText(step)) : undefined;
}

function stepSummary(step: StepResult, paint: Paint): string[] {
  const call = plannedCall(step);
  const remark = call ? [paint.cyan(call)] : step.status === "passed" ? [] : [paint.dim(step.status)];
  return [[visible(step.name), ...remark].join("  "), ...step.notes.map((note) => `  ${noteLine(note, paint)}`)];
}

/** The line beside a case's name. */
function caseMessage(result: CaseResult): string {
  const planned = result.status === "skipped" && !showsFailure(result) ? result.steps.map(plannedCall) : [];
  const problems = result.steps.reduce((sum, step) => sum + step.problems.length + (step.moreProblems ?? 0), 0);
  const lead = problems > 1 ? `${counted(problems, "problem")}: ` : "";
  return planned.find(Boolean) ?? lead + visible(headline(result));
}

/** What an open case shows: its whole failure, or else its steps. The command that reruns it stands apart. */
export function caseText(result: CaseResult, paint: Paint): string {
  const failure = showsFailure(result) ? failureLines({ ...result, rerun: undefined }, paint) : [];
  if (failure.length === 0 && !hasOutputs(result))
    return result.steps.flatMap((step) => stepSummary(step, paint)).join("\n");
  const notes = notesOf(result).map((note) => noteLine(note, paint));
  const blocks = [[...failure, ...notes], outputLines(result, paint)];
  return blocks.flatMap((lines) => lines.join("\n") || []).join("\n\n");
}

/** A link is relative to the page, so that it holds wherever the two are copied together. */
function hrefOf(file: string, folder: string): string {
  const path = relative(folder, file);
  return isAbsolute(path) ? pathToFileURL(path).href : path.toWellFormed().split(sep).map(encodeURIComponent).join("/");
}

/** `folder` is where the page will lie. */
function artifactLinks({ artifacts }: CaseResult, folder: string): PageCase["links"] {
  return artifacts?.files.map((file) => [visible(basename(file)), hrefOf(file, folder)]);
}

/** JSON inside a script element, which `</script>` or `<!--` in a value would break out of. */
export function embedded(value: unknown): string {
  return jsonLine(value).replaceAll("<", "\\u003c");
}

/** Every case as a line of JSON, from which the page's script draws those in view. */
export class CaseData {
  readonly spool = new Spool();
  readonly #suites: Suite[] = [];
  #lastDetails?: string;

  constructor(private readonly folder: string) {}

  add(result: CaseResult, cause: number | undefined, traits: readonly Trait[]): void {
    const { row, rerun, carriedOver } = result;
    const origin = carriedOver ? `${COLOUR.dim(visible(`carried over from ${originText(carriedOver)}`))}\n` : "";
    const details = origin + caseText(result, COLOUR);
    const data: PageCase = {
      suite: this.#placeOf(result.suite),
      name: visible(result.name),
      status: result.status,
      ms: roundedMs(result.durationMs),
      source: row && visible(row.source),
      values: row?.values.map(visible),
      message: caseMessage(result) || undefined,
      cause,
      traits: traits.length > 0 ? traits.map(({ key }) => key) : undefined,
      details: details === this.#lastDetails ? undefined : details,
      links: artifactLinks(result, this.folder),
      rerun: rerun && visible(rerun),
    };
    this.spool.write(`${this.#lastDetails === undefined ? "" : ",\n"}${embedded(data)}`);
    this.#lastDetails = details;
  }

  /** What to call each suite, by its file: its name, or the file where another has that name too. */
  titles(): Map<string, string> {
    const byName = Map.groupBy(this.#suites, ({ name }) => name);
    const isShared = ({ name, file }: Suite): boolean =>
      byName.get(name)?.some((other) => other.file !== file) === true;
    return new Map(this.#suites.map((suite) => [suite.file, isShared(suite) ? suite.file : suite.name]));
  }

  suites(suspects: readonly Suspect[]): PageSuite[] {
    const titles = this.titles();
    const byRondo = Map.groupBy(suspects, ({ rondo }) => rondo);
    return this.#suites.map(({ name, file, columns }) => {
      const groups = (byRondo.get(file) ?? []).flatMap(({ groups }) => groups);
      const blamed = new Set(groups.flatMap(({ values }) => Object.keys(values)));
      return {
        name: visible(titles.get(file) === file ? file : name),
        file: visible(file),
        columns: columns.map(visible),
        blamed: [...blamed].map(visible),
      };
    });
  }

  /** A suite's cases come one after another. */
  #placeOf(suite: Suite): number {
    const last = this.#suites.at(-1);
    if (last !== suite && !Bun.deepEquals(last, suite)) this.#suites.push(suite);
    return this.#suites.length - 1;
  }
}

/** After so many failures, only the first few of each cause are added, so that a common cause hides no rare one. */
const ALL_UP_TO = 200;
const FIRST_PER_CAUSE = 3;
const MOST_FAILURES = 500;

/** The part of the page's address that lists a suspect's rows, or a rondo's. */
export const causeView = (id: number): string => `cause=${id}`;
export const suiteView = (file: string): string => new URLSearchParams({ suite: visible(file) }).toString();

/** Failures as markup, for a browser that runs no script. There a link to a view leads to its first failure. */
export class PlainFailures {
  readonly spool = new Spool();
  leftOut = 0;
  shown = 0;
  readonly #anchors = new Set<string>();

  constructor(private readonly folder: string) {}

  /** A link to a view of the list. Without the script, it leads somewhere only if it `hasAnchor`. */
  linkTo(view: string): { view: string; hasAnchor: boolean } {
    return { view, hasAnchor: this.#anchors.has(view) };
  }

  /** Among several rondos, a failure names its file, since a later rondo may have the same name. */
  add(result: CaseResult, cause: CauseCount | undefined, namesFile: boolean): void {
    if (!isFailure(result)) return;
    const isAmongFirst = (cause?.seen ?? 1) <= FIRST_PER_CAUSE;
    if (this.shown >= (isAmongFirst ? MOST_FAILURES : ALL_UP_TO)) {
      this.leftOut++;
      return;
    }
    this.shown++;
    this.spool.write(
      renderFailure({
        ...result,
        rondo: namesFile && !result.inPanel ? result.suite.file : result.suite.name,
        mark: MARKS[result.status],
        message: caseMessage(result),
        details: caseText(result, PLAIN),
        links: artifactLinks(result, this.folder),
        isOpen: isAmongFirst,
        suiteAnchor: this.#newAnchor(suiteView(result.suite.file)),
        causeAnchor: cause && this.#newAnchor(causeView(cause.id)),
      }),
    );
  }

  #newAnchor(view: string): string | undefined {
    return addNew(this.#anchors, view) ? view : undefined;
  }
}
