import { isTimeout } from "../mcp/failure.ts";
import { httpErrorIn } from "../mcp/http-error.ts";
import { type Exchange, INTERNAL_ERROR, type Tool } from "../mcp/session.ts";
import { isObject, type Json, type JsonObject, listOrEmpty, member, textOf, textsIn } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import type { FindingKind } from "../model/search.ts";
import { QueryError } from "../query/error.ts";
import { violationKey } from "../schema/violations.ts";
import { runtimeErrorIn } from "./runtime-errors.ts";
import { outputSchemaProblems, schemaOf } from "./tool-schemas.ts";

const SERVER_ERROR = 500;
/** Runtimes say what they have to say early, and a long text is mostly our own input. */
const LONGEST_READ = 20_000;
const TELLING_WORDS = 6;
const SAYS_NOTHING = /\b(?:internal|server|unexpected|unknown|an?|error|exception|occurred|failed|mcp|http|tool)\b/gi;

/** How a call went wrong, whatever its arguments were. */
export interface Symptom {
  readonly kind: FindingKind;
  readonly problem: Problem;
  /** The same for all calls that fail in this way. */
  readonly cause: string;
  /** Whether it says so little that different causes look the same. */
  readonly isVague?: boolean;
  /** An internal error by its code or status alone. */
  readonly isUnexplained?: boolean;
}

export interface SentCall {
  readonly args: JsonObject;
  readonly tool?: Tool;
  /** Whether the server is gone since. */
  readonly isLost?: boolean;
}

/** The text without numbers, the names that a minifier gives, and what it quotes of the arguments. */
function withoutInput(text: string, sent: readonly string[]): string {
  const unquoted = text.replace(/(['"`])(.*?)\1/gs, (whole, _, inner) => (sent.includes(inner) ? "" : whole));
  return unquoted.replace(/(?<![:\w]|line )-?\d[\d.e+-]*|^[\w$]{1,2}(?=\.\w+ is not)/g, "");
}

function valuesIn(args: JsonObject): string[] {
  return Object.values(args).flatMap(textsIn);
}

/** A text with the strings of some data on lines of their own, where a stack trace can be seen. */
function joined(text: string, data: Json | undefined): string {
  const inner = isObject(data) ? Object.values(data).flatMap(textsIn) : data === undefined ? [] : [textOf(data)];
  return [text, ...inner].join("\n");
}

/** `isInternal` says that the code or the status has given it away already. */
function errorSymptom(lead: string, whole: string, isInternal: boolean, { args, tool }: SentCall): Symptom | undefined {
  const text = whole.slice(0, LONGEST_READ);
  const sent = valuesIn(args);
  const own = runtimeErrorIn(text, sent, JSON.stringify(tool?.definition));
  if (!own && !isInternal) return undefined;
  const line = own?.line ?? whole.trim().split("\n")[0];
  const problem = { message: line ? `${lead}: ${line}` : lead, actual: whole.trim() === line ? undefined : whole };
  if (own) return { kind: "internal-error", problem, cause: withoutInput(own.words, sent) };
  const unechoed = sent.reduce(
    (rest, input) => rest.replace(new RegExp(`(?<!\\w)${RegExp.escape(input.slice(0, 200))}`), ""),
    text,
  );
  const words =
    unechoed
      .replace(SAYS_NOTHING, "")
      .replaceAll(tool?.name ?? "", "")
      .match(/\b[a-z]{2,20}\b/gi) ?? [];
  const hint = "to refuse a call, answer with isError or with error -32602";
  return {
    kind: "internal-error",
    problem: { ...problem, hint },
    cause: words.slice(0, TELLING_WORDS).join(" "),
    isVague: words.length < 2,
    isUnexplained: true,
  };
}

function faultSymptom(problem: Problem, call: SentCall): Symptom | undefined {
  const refusal = httpErrorIn(problem);
  const { message, stderr = "" } = problem;
  if (isTimeout(problem)) return { kind: "hang", problem, cause: "", isVague: true };
  if (refusal && !call.isLost) return errorSymptom(message, refusal.body, refusal.status >= SERVER_ERROR, call);
  if (!call.isLost) return { kind: "bad-output", problem, cause: message.replace(/\d+/g, "") };
  const sent = valuesIn(call.args);
  const own = runtimeErrorIn(stderr, sent);
  if (!own) return { kind: "crash", problem, cause: message, isVague: true };
  return {
    kind: "crash",
    problem: { ...problem, message: `${message}: ${own.line}` },
    cause: withoutInput(own.words, sent),
  };
}

function outputSymptom(tool: Tool | undefined, { structuredContent: structured }: JsonObject): Symptom | undefined {
  const schema = tool && schemaOf(tool, "outputSchema");
  const [problem] = tool && schema ? outputSchemaProblems(tool, structured) : [];
  if (!problem) return undefined;
  const [first] =
    structured === undefined || schema instanceof QueryError ? [] : (schema?.violations(structured) ?? []);
  return { kind: "bad-output", problem, cause: first ? violationKey(first) : problem.message };
}

/** What is wrong with how a server took a call. Undefined for a proper answer, and for a clear refusal. */
export function symptomOf(
  { response, breaches = [] }: Pick<Exchange, "response" | "breaches">,
  call: SentCall,
): Symptom | undefined {
  if (response.kind === "fault") return faultSymptom(response.problem, call);
  if (response.kind === "error") {
    const { code, message, data } = response;
    return errorSymptom(`the server answered with error ${code}`, joined(message, data), code === INTERNAL_ERROR, call);
  }
  const { result } = response;
  const texts = (): string =>
    listOrEmpty(result.content)
      .map((block) => member(block, "text") ?? "")
      .join("\n");
  const symptom =
    result.isError === true
      ? errorSymptom("the tool returned an error", joined(texts(), result.structuredContent), false, call)
      : outputSymptom(call.tool, result);
  const [breach] = breaches;
  if (symptom || !breach) return symptom;
  const { rule, kind, hint, facts } = breach;
  return {
    kind: "bad-output",
    problem: { message: `the result breaks the protocol: ${rule}`, hint, facts },
    cause: kind,
  };
}
