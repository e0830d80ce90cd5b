import { basename, isAbsolute, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Panel, RunInfo, Summary } from "../model/event.ts";
import type { CaseResult, Suite } from "../model/result.ts";
import { counted } from "../model/words.ts";
import { Spool } from "../system/spool.ts";
import { failureLines } from "./failure-text.ts";
import casesStyle from "./html/cases.css" with { type: "text" };
import { Latency } from "./html/latency.ts";
import pageStyle from "./html/page.css" with { type: "text" };
import script from "./html/page.js" with { type: "text" };
import * as sections from "./html/sections.ts";
import { jsonLine } from "./json-line.ts";
import { KnownBugs } from "./known-bugs.ts";
import { headline, notesOf, roundedMs, showsFailure } from "./outcome.ts";
import { COLOUR, visible } from "./paint.ts";
import { renderProblem } from "./problem-text.ts";
import type { CreateReporter } from "./reporter.ts";
import { outputLines } from "./step-text.ts";
import { Suspects } from "./suspects.ts";

const MOST_NOTICES = 20;

/** JSON inside a script element, which `</script>` or `<!--` in a value would break out of. */
function embedded(value: unknown): string {
  return jsonLine(value).replaceAll("<", "\\u003c");
}

/** Relative to the page, so that the link holds wherever the two are copied together. */
function linkTo(file: string, folder: string): string {
  const path = relative(folder, file);
  return isAbsolute(path) ? pathToFileURL(path).href : path.toWellFormed().split(sep).map(encodeURIComponent).join("/");
}

/** The page loads nothing, and runs no script but its own. */
function head(title: string): string {
  const hash = Bun.CryptoHasher.hash("sha256", script, "base64");
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${sections.escaped(title)}</title>
<style>${pageStyle}${casesStyle}</style></head>\n`;
}

/** Cases go into the page as data, and its script draws only those in view. */
class Page {
  run: RunInfo = {};
  readonly suites: Suite[] = [];
  readonly panels: Panel[] = [];
  readonly notices: string[] = [];
  readonly cases = new Spool();
  readonly #suspects = new Suspects();
  readonly #latency = new Latency();
  readonly #knownBugs = new KnownBugs();
  #separator = "";

  constructor(private readonly folder: string) {}

  add(result: CaseResult): void {
    this.#latency.add(result);
    this.#knownBugs.add(result);
    const cause = this.#suspects.add(result)?.cause;
    const notes = notesOf(result).map((note) => `${COLOUR.dim("note")}  ${visible(note)}`);
    const details = [
      ...(showsFailure(result) ? failureLines(result, COLOUR) : []),
      ...notes,
      ...outputLines(result, COLOUR),
    ];
    const data = {
      suite: this.suites.length - 1,
      name: visible(result.name),
      status: result.status,
      xfail: result.xfail && visible(result.xfail),
      ms: roundedMs(result.durationMs),
      source: result.row && visible(result.row.source),
      values: result.row?.values.map(visible),
      message: visible(headline(result)) || undefined,
      cause: cause === undefined ? undefined : sections.causeId(result.suite.file, cause),
      details: details.join("\n") || undefined,
      links: result.artifacts?.files.map((file) => [visible(basename(file)), linkTo(file, this.folder)]),
    };
    this.cases.write(this.#separator + embedded(data));
    this.#separator = ",\n";
  }

  beforeCases(summary: Summary): string {
    const { suites } = this;
    const names = suites.map(({ name }) => name);
    const title = names.length > 3 ? counted(names.length, "suite") : names.join(", ");
    const outcome = sections.outcomeOf(summary);
    return [
      head(`${title || "Refrain"}: ${outcome}`),
      `<body class="${outcome}"><main>\n`,
      sections.verdictSection(title, summary, this.run),
      sections.suspectsSection(this.#suspects.list(), suites.length > 1),
      ...this.#knownBugs.panels().map(sections.panelSection),
      sections.noticesSection(this.notices),
      sections.GRID_SECTION,
      sections.latencySection(this.#latency.list()),
      ...this.panels.map(sections.panelSection),
      sections.CASES_SECTION,
      '</main>\n<script type="application/json" id="cases">[',
    ].join("");
  }

  afterCases(): string {
    const suites = this.suites.map(({ name, columns }) => ({ name: visible(name), columns: columns.map(visible) }));
    return `]</script>
<script type="application/json" id="suites">${embedded(suites)}</script>
<script type="module">${script}</script></body></html>\n`;
  }
}

export const createReporter: CreateReporter = (sink, folder = ".") => {
  const page = new Page(folder);

  async function finish(summary: Summary): Promise<void> {
    sink.write(page.beforeCases(summary));
    await page.cases.copyTo(sink);
    sink.write(page.afterCases());
  }

  return (event) => {
    if (event.type === "start") page.run = event.run;
    else if (event.type === "suite") page.suites.push(event.suite);
    else if (event.type === "case") page.add(event.result);
    else if (event.type === "panel") page.panels.push(event.panel);
    else if (event.type === "notice" && page.notices.length < MOST_NOTICES) {
      page.notices.push(renderProblem(event.level, event.problem));
    }
    return event.type === "end" ? finish(event.summary) : undefined;
  };
};
