import type { Summary } from "../../base/event.ts";
import { Exit } from "../../base/fatal.ts";
import { isObject, type JsonObject, mapStrings, textOf, tryParseJson } from "../../base/json.ts";
import { type CaseResult, failuresIn, isFailure } from "../../base/result.ts";
import { Secrets } from "../../base/secrets/secrets.ts";
import { counted } from "../../base/words.ts";
import { compileSchema } from "../../language/schema/compile.ts";
import type { Binding } from "../../language/template/scope.ts";
import { showsFailure, stopReasons } from "../../report/outcome.ts";
import { failureLines, renderProblem } from "../../report/result-text.ts";
import type { CommandContext, Run } from "../../run/context.ts";
import type { Hooks } from "../../run/hooks.ts";
import type { RunOptions } from "../../run/options.ts";
import { runRondos } from "../../run/run-rondos.ts";
import type { RunListener } from "../../run/with-run.ts";
import { keysOf, type OfferedRondo } from "./offer.ts";

/** More would only bury the first. */
const MOST_FAILURES = 20;

/** What a caller gets back. It is masked. */
export interface ToolReply {
  readonly text: string;
  readonly data?: JsonObject;
  readonly isError?: true;
}

interface CallSetup extends Pick<CommandContext, "notify" | "trace"> {
  readonly options: RunOptions;
}

function failed(failures: readonly CaseResult[], summary: Summary): ToolReply {
  const more = failuresIn(summary.counts) - failures.length;
  const parts = [
    ...failures.map((result) =>
      [`${result.xfail ? "known bug" : result.status}: ${result.name}`, ...failureLines(result)].join("\n"),
    ),
    ...(more > 0 ? [`and ${counted(more, "more failure")}`] : []),
    ...stopReasons(summary).map((problem) => renderProblem("error", problem)),
  ];
  return { text: parts.join("\n\n"), isError: true };
}

function returned({ value }: Binding, secrets: Secrets): ToolReply {
  const text = secrets.mask(textOf(mapStrings(value, (part) => secrets.mask(part))));
  const data = tryParseJson(text);
  return isObject(data) ? { text, data } : { text };
}

/** Plays a rondo once for one call, on servers of its own. Never rejects. */
export async function callRondo(
  { file, params, inputSchema, returns }: OfferedRondo,
  args: JsonObject,
  signal: AbortSignal,
  { options, notify, trace }: CallSetup,
): Promise<ToolReply> {
  const misfits = compileSchema(inputSchema).violations(args);
  // The arguments are named without their values, since it is not yet known which are secrets.
  if (misfits.length > 0) return { text: misfits.map(({ message }) => message).join("\n"), isError: true };

  const failures: CaseResult[] = [];
  let secrets = new Secrets();
  let knownBugs = 0;
  let answer: Binding | undefined;
  const listener: RunListener = {
    onSecrets(ofRun) {
      secrets = ofRun;
    },
    onTrace: trace,
    onEvent(event) {
      if (event.type === "notice") notify(event.level, event.problem);
      if (event.type !== "case") return;
      if (event.result.xfail !== undefined) knownBugs++;
      if (showsFailure(event.result) && failures.length < MOST_FAILURES && (returns || isFailure(event.result)))
        failures.push(event.result);
    },
  };
  const returning: Hooks = {
    async aroundSteps(context, play) {
      const played = await play(context);
      if (returns !== undefined && !context.phase) answer = context.scope.find(returns);
      return played;
    },
  };
  const hooksFor = async (run: Run): Promise<Hooks[]> => [returning, ...((await options.hooksFor?.(run)) ?? [])];
  const summary = await runRondos(
    { ...options, paths: [file], keys: keysOf(params, args), hooksFor },
    signal,
    listener,
  );
  // A value is an answer even where no call was needed for it.
  if ((answer ? summary.worstCode : summary.exitCode) !== Exit.ok) return failed(failures, summary);
  const known = knownBugs > 0 ? `, ${counted(knownBugs, "known bug")}` : "";
  if (returns === undefined) return { text: `${summary.counts.passed} passed${known}` };
  // A known bug still gives the caller a wrong value, so it fails the call.
  if (knownBugs > 0) return failed(failures, summary);
  return answer ? returned(answer, secrets) : { text: `no step gave "${returns}" a value`, isError: true };
}
