import { addNew } from "../../model/collections.ts";
import { type CaseResult, isFailure } from "../../model/result.ts";
import { Spool } from "../../system/streams/spool.ts";
import { PLAIN, visible } from "../paint.ts";
import type { CauseCount } from "../suspects.ts";
import { artifactLinks } from "./artifact-links.ts";
import { caseMessage, caseText } from "./case-text.ts";
import { MARKS } from "./marks.ts";
import { renderFailure } from "./templates.ts";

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

  add(result: CaseResult, cause: CauseCount | undefined): void {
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
