import type { Summary } from "../base/event.ts";
import type { Problem } from "../base/problem.ts";
import { type CaseCounts, type CaseResult, isFlaky, noCases, type Suite, stableName } from "../base/result.ts";
import { Spool } from "../base/system/streams/sink.ts";
import { uniqueNames } from "../base/words.ts";
import {
  hasRemarks,
  headline,
  notesOf,
  showsFailure,
  stopMessage,
  stopReasons,
  totalOf,
  UNFINISHED_RUN,
} from "./outcome.ts";
import { visible } from "./printable.ts";
import type { CreateReporter } from "./reporter.ts";
import { failureLines, outputLines, renderProblem } from "./result-text.ts";
import { FirstNotices } from "./tallies.ts";
import { originText, Tested, testedFields } from "./tested.ts";

const PLAIN = /^[ !#-%'-;=?-~]*$/;
const IN_ATTRIBUTE = /[&<>"\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;
// XML 1.0 forbids these characters even as references, so they become visible text.
const FORBIDDEN = /[^\P{Cc}\t\n\r\x7f-\x9f]|[\p{Cs}\ufffe\uffff]/u;
const NAMED: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

function escaped(char: string): string {
  return NAMED[char] ?? (FORBIDDEN.test(char) ? visible(char) : `&#${char.charCodeAt(0)};`);
}

function attribute(text: string): string {
  return PLAIN.test(text) ? text : text.replace(IN_ATTRIBUTE, escaped);
}

/** `lines` have been through `visible`. */
function body(lines: readonly string[]): string {
  return lines.join("\n").replace(/[&<>]/g, escaped);
}

function seconds(ms: number): string {
  return (ms / 1000).toFixed(3);
}

function totals(counts: CaseCounts, ms: number): string {
  const { failed, errored, skipped } = counts;
  return `tests="${totalOf(counts)}" failures="${failed}" errors="${errored}" skipped="${skipped}" time="${seconds(ms)}"`;
}

function verdictElement(result: CaseResult): string {
  if (result.status === "passed") return "";
  const message = `message="${attribute(headline(result))}"`;
  if (!showsFailure(result)) return `      <skipped ${message}/>\n`;
  const tag = { failed: "failure", errored: "error", skipped: "skipped" }[result.status];
  const lines = [...(result.row ? [visible(result.name)] : []), ...failureLines(result)];
  return `      <${tag} ${message}${isFlaky(result) ? ' type="flaky"' : ""}>${body(lines)}</${tag}>\n`;
}

/** Jenkins and GitLab attach the file that such a mark names, so no other text may hold one. */
const ATTACHMENT = "[[ATTACHMENT|";

function withoutAttachments(lines: readonly string[]): string[] {
  return lines.map((line) => line.replaceAll(ATTACHMENT, "[[ATTACHMENT\\x7c"));
}

function outputElement(result: CaseResult): string {
  if (!result.artifacts && !result.carriedOver && !hasRemarks(result)) return "";
  const origin = result.carriedOver ? [visible(`carried over from ${originText(result.carriedOver)}`)] : [];
  const said = withoutAttachments([...origin, ...notesOf(result).map(visible), ...outputLines(result)]);
  const attached = (result.artifacts?.files ?? []).map((file) => `${ATTACHMENT}${visible(file)}]]`);
  return `      <system-out>${body([...said, ...attached])}</system-out>\n`;
}

function warningsElement(warnings: readonly Problem[]): string {
  if (warnings.length === 0) return "";
  return `    <system-err>${body(withoutAttachments(warnings.map((problem) => renderProblem("warning", problem))))}</system-err>\n`;
}

/** The end of a suite's opening tag, and the properties that say what was tested. */
function testedPart(fields: ReturnType<typeof testedFields>): string {
  if (fields.started_at === undefined) return ">\n";
  const properties = Object.entries(fields).map(([name, value]) =>
    value === undefined ? "" : `      <property name="${name}" value="${attribute(value)}"/>\n`,
  );
  return ` timestamp="${attribute(fields.started_at)}">\n    <properties>\n${properties.join("")}    </properties>\n`;
}

class TestSuite {
  readonly #counts = noCases();
  readonly #name: string;
  readonly #file: string;
  readonly #properties: readonly string[];
  /** GitLab merges the cases that share a name. */
  readonly #unique = uniqueNames();
  #ms = 0;

  constructor({ name, file, columns }: Suite) {
    this.#name = attribute(name);
    this.#file = attribute(file);
    this.#properties = columns.map((column) => `        <property name="row.${attribute(column)}" value="`);
  }

  opening(tested: string): string {
    return `  <testsuite name="${this.#name}" file="${this.#file}" ${totals(this.#counts, this.#ms)}${tested}`;
  }

  /** Counts the case, and gives its element. */
  add(result: CaseResult): string {
    this.#counts[result.status]++;
    this.#ms += result.durationMs;
    const occurrence = result.row?.occurrence;
    const name = this.#unique(stableName(result) + (occurrence ? ` (${occurrence})` : ""));
    const tag = `    <testcase name="${attribute(name)}" classname="${this.#name}" file="${this.#file}" time="${seconds(result.durationMs)}"`;
    const content = this.#rowElement(result) + verdictElement(result) + outputElement(result);
    return content === "" ? `${tag}/>\n` : `${tag}>\n${content}    </testcase>\n`;
  }

  #rowElement({ row }: CaseResult): string {
    if (!row) return "";
    let text = `      <properties>\n        <property name="source" value="${attribute(row.source)}"/>\n`;
    text += `        <property name="row_number" value="${row.number}"/>\n`;
    for (let index = 0; index < this.#properties.length; index++) {
      text += `${this.#properties[index]}${attribute(row.values[index] ?? "")}"/>\n`;
    }
    return `${text}      </properties>\n`;
  }
}

/** A run that ended early gets one more case, since a CI system shows nothing but cases. */
function stoppedSuite(reasons: readonly Problem[], warnings: readonly Problem[], { run, servers }: Tested): string {
  const details = body(reasons.map((problem) => renderProblem("error", problem)));
  return `  <testsuite name="refrain" ${totals({ ...noCases(), errored: 1 }, 0)}${testedPart(testedFields(run, servers))}    <testcase name="${UNFINISHED_RUN}" classname="refrain" time="0.000">
      <error message="${attribute(stopMessage(reasons))}">${details}</error>
    </testcase>
${warningsElement(warnings)}  </testsuite>\n`;
}

export const createReporter: CreateReporter = (sink) => {
  const spool = new Spool();
  const names = new Set<string>();
  const warnings = new FirstNotices("warning");
  const tested = new Tested();
  let current: TestSuite | undefined;

  const closeSuite = (): void => spool.write(current ? `${warningsElement(warnings.take())}  </testsuite>\n` : "");

  function openSuite(suite: Suite): void {
    closeSuite();
    // CI systems merge the cases of suites that share a name.
    const opened = new TestSuite(names.has(suite.name) ? { ...suite, name: `${suite.name} (${suite.file})` } : suite);
    names.add(suite.name);
    const { run, ofSuite } = tested;
    spool.writeLater(() => opened.opening(testedPart(testedFields(run, ofSuite))));
    current = opened;
  }

  async function finish(summary: Summary): Promise<void> {
    const reasons = stopReasons(summary);
    closeSuite();
    const counts = { ...summary.counts, errored: summary.counts.errored + Number(reasons.length > 0) };
    sink.write(
      `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="refrain" ${totals(counts, summary.durationMs)}>\n`,
    );
    await spool.copyTo(sink);
    sink.write(`${reasons.length > 0 ? stoppedSuite(reasons, warnings.take(), tested) : ""}</testsuites>\n`);
  }

  return (event) => {
    warnings.observe(event);
    tested.observe(event);
    if (event.type === "suite") openSuite(event.suite);
    else if (event.type === "case") spool.write((current as TestSuite).add(event.result));
    return event.type === "end" ? finish(event.summary) : undefined;
  };
};
