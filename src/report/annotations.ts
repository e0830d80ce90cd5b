import { resolve } from "node:path";
import type { Place } from "../base/problem.ts";
import { type CaseResult, isFailure } from "../base/result.ts";
import { defuseCommands } from "../base/system/streams/workflow-commands.ts";
import { headline } from "./outcome.ts";
import { visible } from "./printable.ts";
import type { CreateReporter } from "./reporter.ts";
import { failureLines, renderProblem } from "./result-text.ts";

/** GitHub shows no more annotations of one level than this for one step. */
const MOST_ANNOTATIONS = 10;

function escaped(text: string, special: RegExp): string {
  return text.replace(special, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`);
}

function annotation(place: Place | undefined, title: string, body: string, level = "error"): string {
  // The runner takes a relative path to start at the repository's root, whatever folder the step runs in.
  const file = place && resolve(place.file);
  const properties = Object.entries({ file, line: place?.line, title: defuseCommands(visible(title)) })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${escaped(String(value), /[%\r\n:,]/g)}`);
  return `::${level} ${properties.join(",")}::${escaped(defuseCommands(body), /[%\r\n]/g)}\n`;
}

/** The row's line in its table, or else the failed step's in its rondo. */
function placeOf({ row, steps }: CaseResult): Place | undefined {
  const [, file, line] = /^(.+?)(?:\[[^[\]]*\])?:(\d+)(?::\d+)?(?:, |$)/.exec(row?.source ?? "") ?? [];
  return file && file !== "standard input" ? { file, line: Number(line) } : steps.find(isFailure)?.at;
}

/** Failures, warnings and known bugs as GitHub Actions workflow commands, which show on the lines of a pull request. */
export const createReporter: CreateReporter = (sink) => {
  const annotations: string[] = [];
  const warnings: string[] = [];
  const knownBugs: string[] = [];
  return (event) => {
    if (event.type === "notice" && event.level === "warning" && warnings.length < MOST_ANNOTATIONS) {
      warnings.push(annotation(event.problem.place, "Refrain", renderProblem("warning", event.problem), "warning"));
    }
    if (event.type === "case" && isFailure(event.result) && annotations.length < MOST_ANNOTATIONS) {
      annotations.push(annotation(placeOf(event.result), event.result.name, failureLines(event.result).join("\n")));
    }
    if (event.type === "case" && event.result.xfail !== undefined && knownBugs.length < MOST_ANNOTATIONS) {
      knownBugs.push(annotation(placeOf(event.result), event.result.name, visible(headline(event.result)), "notice"));
    }
    if (event.type !== "end") return;
    const stops = event.summary.stopped.map((problem) =>
      annotation(problem.place, "Refrain stopped", renderProblem("error", problem)),
    );
    sink.write([...stops, ...annotations].slice(0, MOST_ANNOTATIONS).concat(warnings, knownBugs).join(""));
  };
};
