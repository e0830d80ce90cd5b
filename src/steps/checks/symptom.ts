import { isObject, type Json, type JsonObject, listOrEmpty, member, textOf, textsIn } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import type { FindingKind } from "../../base/result.ts";
import { QueryError } from "../../language/query/error.ts";
import { violationKey } from "../../language/schema/violations.ts";
import { isTimeout } from "../../mcp/failure.ts";
import { httpErrorIn } from "../../mcp/http-error.ts";
import { type Exchange, INTERNAL_ERROR, type Tool } from "../../mcp/session.ts";
import { outputSchemaProblems, schemaOf } from "./tool-schemas.ts";

/** What runtimes say of a program's own mistakes. A match holds all that tells one such mistake from another. */
const OWN_WORDS: readonly RegExp[] = [
  // V8 and JavaScriptCore
  /Cannot (?:read|set|destructure) propert(?:y|ies) .*?(?:undefined|null)(?: \((?:reading|setting) '.*?'\))?/,
  /(?:undefined|null) is not an object(?: \(evaluating '.*?'\))?/,
  /\S{1,200} is not (?:a function|iterable|a constructor)\b/,
  /Cannot convert undefined or null to object|Cannot use 'in' operator|Cannot access '.*?' before initialization/,
  /Cannot convert object to primitive value|Cannot mix BigInt|Do not know how to serialize a BigInt/,
  /cannot be converted to a BigInt|Cannot convert .*? to a BigInt|Converting circular structure/,
  /Maximum call stack size exceeded|Invalid (?:typed array|array|string) length|Invalid count value|Invalid code point/,
  /Invalid time value|URI malformed|Reduce of empty array with no initial value|reduce of empty array/,
  /to(?:Fixed|Precision|Exponential|String)\(\) (?:digits |radix )?argument must be between/,
  /Assignment to constant variable|Cannot create property|Cannot assign to read only property/,
  /\b[A-Z]\w+\.prototype\.\w+ (?:argument|called on|requires|cannot)|Array length must be|^URI error$/m,
  /\w+Digits value is out of range/,
  /^[\w$]+ is not defined$|Can't find variable|Spread syntax requires|Cannot destructure|^Out of memory$/m,
  /The "\w+" argument must be (?:of type|an instance of)/,
  // Python
  /'\w+' object (?:has no attribute '\w+'|is not (?:subscriptable|iterable|callable)|cannot be interpreted|does not support)/,
  /'NoneType' object|object of type '\w+' has no len|unsupported operand type\(s\)|not supported between instances of/,
  /(?:list|string|tuple) (?:assignment )?index out of range|pop from (?:an )?empty|unhashable type|can only concatenate/,
  /(?:float|integer) (?:floor )?(?:division|modulo)(?: or modulo)? by zero|math (?:domain|range) error/,
  /maximum recursion depth exceeded|(?:too many|not enough) values to unpack|cannot access local variable/,
  /invalid literal for int\(\)|could not convert string to float|cannot convert float (?:NaN|infinity) to integer/,
  /(?:arg|iterable argument) is (?:an )?empty|codec can't (?:en|de)code|int too large to convert|range\(\) arg 3 must not/,
  // FastMCP passes on an exception's text alone, which for a KeyError is the key.
  /(?<=^Error (?:executing|calling) tool \S+ )(?:'.*'|division by zero)$/m,
  // Go and Rust
  /runtime error: [a-z ]+|assignment to entry in nil map|interface conversion: .*|\bpanic: .*/,
  /panicked at \S+|called `(?:Option|Result)::\w+\(\)` on an? `\w+` value|attempt to \w+ (?:with overflow|by zero)/,
  // Writers of JSON, given what it cannot hold. A bare "Circular reference detected" or "key must be a string" may refuse.
  /Object of type \S+ is not JSON serializable|keys must be str, int, float, bool or None|Out of range float values are not/,
  /Unable to serialize unknown type: <.*?>|ValueError: Circular reference detected/,
  /(?<![\w.])json: (?:unsupported type: (?:chan|func|complex|map\[)\S*|unsupported value: (?:NaN|[+-]Inf|encountered a cycle))/,
  /cannot serialize tagged newtype variant \S+|float key must be finite \(got|Error\("key must be a string", line: 0/,
  /No serializer found for class \S+|Infinite recursion \(StackOverflowError\)|type \S+ not supported by default: add Module/,
  /is not a valid double value as per JSON specification|\.NET number values such as positive and negative infinity/,
  /A possible object cycle was detected|Self referencing loop detected (?:for property|with type) '.*?'/,
  /Serialization and deserialization of '.*?' instances (?:is|are) not supported/,
  // The JVM and .NET
  /\b(?:java\.lang|System)\.\w+(?:Exception|Error)\b|\bNullPointerException\b|Object reference not set to an instance/,
  // `fetch` tells of a broken connection with a TypeError.
  /\b(?:TypeError|RangeError|ReferenceError|KeyError|IndexError|AttributeError|NameError|ZeroDivisionError|OverflowError|AssertionError|UnboundLocalError)(?: \[\w+\])?: (?!fetch failed|terminated|ECONN|The socket connection).*/,
];

const STACK_FRAME =
  /^\s+at (?:.* \()?\S+:\d+(?::\d+)?\)?$|^\s*File ".*", line \d+|Traceback \(most recent call last\)|^goroutine \d+ \[/gm;

const HEADLINE = /^(?:[\w.]*(?:Error|Exception)|error|fatal error)\b.*/gm;
/** Bun shows the code around a mistake, which may hold any words. */
const SOURCE_LINE = /^ *\d+ \| .*\n/gm;

/** A parser's complaint refuses an argument that is meant for it. For any other, text has leaked into the parser. */
const PARSERS: readonly (readonly [complaint: RegExp, meantFor: RegExp])[] = [
  [
    /Invalid regular expression|unterminated (?:subpattern|character set)|nothing to repeat at/,
    /regex|regular exp|pattern(?!":")/i,
  ],
  [/is not valid JSON|JSON Parse error|Unexpected end of JSON input|in JSON at position/, /json(?!-schema)/i],
];

interface RuntimeError {
  /** The runtime's words, and the place that it names. */
  readonly words: string;
  /** The line of the text that says what went wrong. */
  readonly line: string;
}

function lineAround(text: string, index: number): string {
  const end = text.indexOf("\n", index);
  return text.slice(text.lastIndexOf("\n", index) + 1, end < 0 ? undefined : end).trim();
}

/**
 * Finds a runtime's own error in a text, unless it only echoes one of the `sent` texts.
 * `about` is what the tool says of itself.
 */
function runtimeErrorIn(whole: string, sent: readonly string[], about = ""): RuntimeError | undefined {
  const text = whole.replace(SOURCE_LINE, "");
  const isOwn = (match: RegExpExecArray | null): match is RegExpExecArray =>
    match !== null &&
    !sent.some(
      (input) =>
        input.includes(match[0].trim()) || match[0].startsWith(`${input} is not`) || isEchoAt(text, match.index, input),
    );
  const leaks = PARSERS.filter(([, meantFor]) => !meantFor.test(about)).map(([complaint]) => complaint);
  const said = [...OWN_WORDS, ...leaks].map((words) => words.exec(text)).find(isOwn);
  const frames = [...text.matchAll(STACK_FRAME)].filter(isOwn);
  if (!said && frames.length === 0) return undefined;
  // Python puts the innermost frame and the message last, and the others put them first.
  const end = text.includes("Traceback (most") ? -1 : 0;
  const line = said
    ? lineAround(text, said.index)
    : ((text.match(HEADLINE) ?? text.trim().split("\n")).at(end) as string);
  return { words: `${said?.[0] ?? ""} ${frames.at(end)?.[0].trim() ?? ""}`.trim(), line };
}

const SHORTEST_ECHO = 8;

/** Whether a position lies in a copy of the input. */
function isEchoAt(text: string, index: number, input: string): boolean {
  const start = input.length >= SHORTEST_ECHO && /\s/.test(input) ? text.lastIndexOf(input, index) : -1;
  return start >= 0 && index < start + input.length;
}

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
  /** The words that `cause` was made from, and the texts of the call, which those may echo in any spelling. */
  readonly echo?: { readonly said: string; readonly sent: readonly string[] };
  /** Whether it says so little that different causes look the same. */
  readonly isVague?: boolean;
  /** An internal error by its code or status alone. */
  readonly isUnexplained?: boolean;
  /** The paths of the workspace, where their change is the fault. */
  readonly changes?: readonly string[];
}

export interface SentCall {
  readonly args: JsonObject;
  readonly tool?: Tool;
  /** Whether the server is gone since. */
  readonly isLost?: boolean;
  /** The codes by which its server is said to refuse bad input. */
  readonly refusals?: readonly number[];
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
  if (own)
    return { kind: "internal-error", problem, cause: withoutInput(own.words, sent), echo: { said: own.words, sent } };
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
    echo: { said: text, sent },
    isVague: words.length < 2,
    isUnexplained: true,
  };
}

function faultSymptom(problem: Problem, call: SentCall): Symptom | undefined {
  const httpError = httpErrorIn(problem);
  const { message, stderr = "" } = problem;
  if (isTimeout(problem)) return { kind: "hang", problem, cause: "", isVague: true };
  if (httpError && !call.isLost) return errorSymptom(message, httpError.body, httpError.status >= SERVER_ERROR, call);
  if (!call.isLost) return { kind: "bad-output", problem, cause: message.replace(/\d+/g, "") };
  const sent = valuesIn(call.args);
  const own = runtimeErrorIn(stderr, sent);
  if (!own) return { kind: "crash", problem, cause: message, isVague: true };
  return {
    kind: "crash",
    problem: { ...problem, message: `${message}: ${own.line}` },
    cause: withoutInput(own.words, sent),
    echo: { said: own.words, sent },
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

/** JSON-RPC errors by which any server refuses a request: invalid parameters, and resource not found. */
export const REFUSALS: readonly number[] = [-32602, -32002];

/**
 * Why a JSON-RPC error is no clear refusal. Where the server has `refusals`, this alone decides it for `is_error`, the
 * coverage probe, `graceful` and `fuzz`.
 */
export function whyNoRefusal(
  { code, message, data }: { readonly code: number; readonly message: string; readonly data?: Json },
  call: SentCall,
): Symptom | undefined {
  const isInternal = call.refusals
    ? !REFUSALS.includes(code) && !call.refusals.includes(code)
    : code === INTERNAL_ERROR;
  const symptom = errorSymptom(`the server answered with error ${code}`, joined(message, data), isInternal, call);
  if (!symptom?.isUnexplained) return symptom;
  const hint = `${symptom.problem.hint}, or list ${code} under the server's refusals`;
  return { ...symptom, problem: { ...symptom.problem, hint } };
}

/** What is wrong with how a server took a call. Undefined for a proper answer, and for a clear refusal. */
export function symptomOf(
  { response, breaches = [] }: Pick<Exchange, "response" | "breaches">,
  call: SentCall,
): Symptom | undefined {
  if (response.kind === "fault") return faultSymptom(response.problem, call);
  if (response.kind === "error") return whyNoRefusal(response, call);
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
