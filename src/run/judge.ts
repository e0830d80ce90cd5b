import { type ExpectedError, expectsError, unexpectedError } from "../check/errors.ts";
import { judgeContent } from "../check/expectations.ts";
import { brokenPromises } from "../check/schema.ts";
import type { Tool } from "../mcp/session.ts";
import type { Problem } from "../model/problem.ts";
import { counted } from "../model/words.ts";
import { parseData } from "../query/data.ts";
import type { Grab } from "../query/grab.ts";
import type { CallStep } from "../rondo/plan.ts";
import type { Comparison } from "../snapshot/baselines.ts";
import type { Attempt } from "./attempts.ts";
import type { Heard } from "./heard.ts";
import type { Frame } from "./player.ts";
import type { Outgoing } from "./request.ts";

export interface Call {
  readonly step: CallStep;
  readonly request: Outgoing;
  readonly tool?: Tool;
  readonly expected: ExpectedError;
  readonly grab?: Grab;
}

export interface Judged {
  readonly problems: Problem[];
  /** Whether the answer's content, or an error's code, was held to something. */
  readonly checked: boolean;
}

function fallbackOf({ output, text }: Heard): string | undefined {
  return text !== output && text !== "" ? text : undefined;
}

function grabbed(grab: Grab, heard: Heard): string | undefined {
  for (const text of [heard.output, fallbackOf(heard)]) {
    const data = text === undefined ? undefined : parseData(text);
    const found = data === undefined ? undefined : grab.find(data);
    if (found === null) return "";
    if (found !== undefined) return typeof found === "string" ? found : JSON.stringify(found);
  }
  return undefined;
}

function elicitationProblems({ answers = [] }: CallStep, questions: readonly string[]): Problem[] {
  if (questions.length === answers.length) return [];
  const unanswered = questions[answers.length];
  if (unanswered !== undefined)
    return [
      { message: `the server asked for input, and no answer was left: ${unanswered}`, hint: "add one under answers" },
    ];
  return [
    {
      message: `the step has ${counted(answers.length, "answer")}, but the server asked ${counted(questions.length, "question")}`,
    },
  ];
}

function compareSnapshot(
  { step, request }: Call,
  heard: Heard,
  frame: Frame,
  passing: boolean,
): Comparison | undefined {
  const { player } = frame;
  const { kind } = request;
  return player.runtime.baselines?.judge({
    ...player.snapshotKeyOf(step, frame),
    step,
    passing,
    workspace: player.workspace,
    output: heard.output,
    content: kind !== "list_resources" && heard.code === undefined ? { kind, result: heard.response } : undefined,
  });
}

/** Holds an answer to all that the step expects, and captures it. */
export function judgeAnswer(call: Call, { reply, unmet }: Attempt, heard: Heard, frame: Frame): Judged {
  const { step, tool, expected, grab } = call;
  const { scope, player } = frame;
  const problems = elicitationProblems(step, reply.questions);
  if (unmet) problems.push(unmet);

  const surprise = unexpectedError(expected, heard);
  const output = grab ? grabbed(grab, heard) : heard.output;
  const usable = !surprise && output !== undefined;
  if (step.echo !== undefined && (usable || step.ignoreErrors))
    player.capture(scope, step.echo, output ?? heard.output);
  // The content checks were written for another answer, and their failures would only bury the cause.
  if (surprise) return { problems: [...problems, surprise], checked: false };

  const wantsError = expectsError(expected);
  if (wantsError && !heard.isError)
    problems.push({ message: "expected an error, but the call succeeded", actual: heard.output });
  if (tool?.outputSchema !== undefined && !heard.isError)
    problems.push(...brokenPromises(tool.outputSchema, heard.response.structuredContent));
  if (output === undefined) {
    return {
      problems: [...problems, { message: `grab found nothing at ${grab?.path}`, actual: heard.output }],
      checked: false,
    };
  }

  const { text, response } = heard;
  const fallback = grab ? undefined : fallbackOf(heard);
  const content = judgeContent(step.expect, {
    output,
    fallback,
    text,
    response,
    durationMs: reply.durationMs,
    expectsError: wantsError,
    scope,
  });
  problems.push(...content.problems);
  const snapshot = compareSnapshot(call, heard, frame, problems.length === 0);
  if (snapshot) problems.push(...snapshot.problems);
  // An error with no message helps nobody, however faithfully that is checked.
  const isChecked =
    (content.contentChecked || snapshot?.compared === true) && !(heard.isError && heard.output.trim() === "");
  return { problems, checked: isChecked || expected.code !== undefined };
}
