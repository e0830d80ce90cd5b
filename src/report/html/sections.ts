import { formatDuration } from "../../model/duration.ts";
import type { Panel, RunInfo, Summary } from "../../model/event.ts";
import { Exit } from "../../model/fatal.ts";
import { counted, grouped } from "../../model/words.ts";
import { stopReasons, totalOf } from "../outcome.ts";
import { visible } from "../paint.ts";
import { renderProblem } from "../problem-text.ts";
import type { Suspect } from "../suspects.ts";
import type { TargetLatency } from "./latency.ts";

const STATUSES = ["passed", "failed", "errored", "skipped"] as const;

export function escaped(text: string): string {
  return Bun.escapeHTML(visible(text));
}

export function outcomeOf({ exitCode }: Summary): "passed" | "failed" {
  return exitCode === Exit.ok ? "passed" : "failed";
}

function section(id: string, title: string, content: string): string {
  return content === "" ? "" : `<section class="${id}"><h2>${escaped(title)}</h2>\n${content}</section>\n`;
}

/** `rows` are markup. */
function table(head: readonly string[], rows: readonly string[]): string {
  const heads = head.map((name) => `<th>${escaped(name)}</th>`).join("");
  return `<div class="card scroll"><table><thead><tr>${heads}</tr></thead><tbody>${rows.join("\n")}</tbody></table></div>`;
}

export function verdictSection(title: string, summary: Summary, { shard, dryRun }: RunInfo): string {
  const { counts, durationMs, exitCode } = summary;
  const reasons = stopReasons(summary);
  const word = reasons.length > 0 ? "Did not finish" : { passed: "Passed", failed: "Failed" }[outcomeOf(summary)];
  const facts = [
    `${counted(totalOf(counts), "case")} in ${formatDuration(durationMs)}`,
    shard && `shard ${shard.index} of ${shard.count}`,
    dryRun && "dry run",
    `exit code ${exitCode}`,
  ];
  const present = STATUSES.filter((status) => counts[status] > 0);
  const figures = present.map((status) => `<li class="${status}"><b>${grouped(counts[status])}</b> ${status}</li>`);
  const bar = present.map((status) => `<i class="${status}" style="flex-grow:${counts[status]}"></i>`);
  const stops = reasons.map((reason) => `<pre class="stop">${Bun.escapeHTML(renderProblem("error", reason))}</pre>`);
  return `<header><p class="muted">Refrain · ${facts.filter(Boolean).join(" · ")}</p>
<h1><span class="verdict">${word}</span> ${escaped(title)}</h1>
<div class="bar">${bar.join("")}</div><ul class="figures">${figures.join("")}</ul>${stops.join("")}</header>\n`;
}

/** The values are set as code, unless one of them holds a backtick of its own. */
function finding(sentence: string, { values }: Suspect["groups"][number]): string {
  const plain = Object.entries(values).join().includes("`");
  return `<li>${plain ? escaped(sentence) : escaped(sentence).replace(/`([^`]*)`/g, "<code>$1</code>")}</li>`;
}

function suspectCard({ rondo, suite, cause, example, count, findings, groups }: Suspect, named: boolean): string {
  const found = groups.map((group, index) => finding(findings[index] ?? "", group));
  const instance = cause.endsWith(example) ? "" : `<p class="muted">for example: ${escaped(example)}</p>`;
  return `<article class="card"><div>${found.length > 0 ? `<ul>${found.join("")}</ul>` : ""}
<h3>${named ? `${escaped(suite)} › ` : ""}${escaped(cause)}</h3>${instance}</div>
<button type="button" data-cause="${Bun.escapeHTML(causeId(rondo, cause))}">${counted(count, "row")}</button></article>`;
}

/** Ties a suspect to its rows. */
export function causeId(rondo: string, cause: string): string {
  return Bun.hash(JSON.stringify([rondo, cause])).toString(36);
}

export function suspectsSection(suspects: readonly Suspect[], severalSuites: boolean): string {
  return section("suspects", "Suspects", suspects.map((suspect) => suspectCard(suspect, severalSuites)).join("\n"));
}

export function noticesSection(notices: readonly string[]): string {
  const shown = notices.map((notice) => `<pre class="card">${Bun.escapeHTML(notice)}</pre>`);
  return section("notices", "Notes and warnings", shown.join("\n"));
}

export function latencySection(targets: readonly TargetLatency[]): string {
  const slowest = Math.max(...targets.map(({ p95 }) => p95));
  const rows = targets.map(({ target, calls, median, p95, max }) => {
    const width = (ms: number): string => `style="width:${((100 * ms) / slowest).toFixed(1)}%"`;
    const figures = [grouped(calls), ...[median, p95, max].map(formatDuration)].map((text) => `<td>${text}</td>`);
    return `<tr><th>${escaped(target)}</th>${figures.join("")}<td><div class="span"><i ${width(p95)}></i><i ${width(median)}></i></div></td></tr>`;
  });
  const head = ["tool", "calls", "median", "p95", "max", "median and p95"];
  return section("latency", "Latency by tool", rows.length > 0 ? table(head, rows) : "");
}

export function panelSection({ title, head, rows }: Panel): string {
  const lines = rows.map(({ status, cells }) => {
    const mark = status ? `<span class="mark ${status}" role="img" aria-label="${status}"></span>` : "";
    return `<tr>${cells.map((cell, index) => `<td>${index === 0 ? mark : ""}${escaped(cell)}</td>`).join("")}</tr>`;
  });
  return section("panel", title, table(head, lines));
}

/** The script fills these. */
export const GRID_SECTION = `<section id="grid" hidden><h2>Results by value</h2>
<div class="controls"><label id="suite-label">rondo <select id="suite"></select></label>
<label>down <select id="down"></select></label><label>across <select id="across"></select></label></div>
<div class="card scroll"><table></table></div></section>\n`;

export const CASES_SECTION = `<section id="list"><h2>Cases</h2>
<noscript>The list of cases needs JavaScript.</noscript>
<div class="controls"><input id="search" type="search" aria-label="Filter the cases" placeholder="Filter by name, message or column=value">
<select id="status" aria-label="Status"><option value="">all</option><option value="failed errored">failures</option>
${STATUSES.map((status) => `<option>${status}</option>`).join("")}</select>
<button type="button" id="narrowed" title="Remove this filter" hidden></button><output id="shown" class="muted"></output></div>
<div id="rows" class="card"></div><button type="button" id="more" hidden>Show more</button></section>\n`;
