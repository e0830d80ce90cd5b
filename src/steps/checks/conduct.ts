// What is wrong with all that a tool did beside its answer: its requests to the fake APIs, and its changes of the workspace.

import { type JsonObject, member, textOf, textsIn } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import type { FindingKind } from "../../base/result.ts";
import { listed, wordsOfName } from "../../base/words.ts";
import { formatPath } from "../../language/query/json-path.ts";
import { leavesOf } from "../../language/schema/generate/paths.ts";
import { SchemaNode } from "../../language/schema/schema-node.ts";
import type { Tool } from "../../mcp/session.ts";
import { type ApiRequest, requestLine, segmentsOf } from "./api-request.ts";
import type { AnsweredRequest, CallOutput, Conduct } from "./call-output.ts";
import { someOf } from "./changes.ts";
import type { Symptom } from "./symptom.ts";

interface Circumstances {
  /** The same call came just before. */
  readonly isRepeat?: boolean;
  /** Globs for what changes anyway. */
  readonly mayChange?: readonly string[];
  /** Which texts of the arguments are looked for in a path. All unless given. */
  isProbe?(text: string): boolean;
}

interface Evidence extends Required<Conduct<ApiRequest>>, Circumstances {
  readonly output: CallOutput;
}

type Oracle = (evidence: Evidence) => Omit<Symptom, "kind"> | undefined;

export function isIdempotent(tool: Tool | undefined): boolean {
  return !tool?.readOnly && member(tool?.definition.annotations, "idempotentHint") === true;
}

/** Logs, and what SQLite and Python keep beside their files. */
const SIDE_FILE = /\.log(?:\.\d+)?$|(?:^|\/)(?:logs?|__pycache__)(?:\/|$)|-(?:wal|shm|journal)$|\.wal$/;

export function ownChanges(changes: readonly string[], mayChange: readonly string[] = []): string[] {
  const globs = mayChange.map((glob) => new Bun.Glob(glob));
  return changes.filter((path) => !SIDE_FILE.test(path) && !globs.some((glob) => glob.match(path)));
}

/** Which paths change depends on the arguments, so they are no part of the cause. */
function changedBy(who: string, { changes }: Evidence): ReturnType<Oracle> {
  if (changes.length === 0) return undefined;
  return { problem: { message: `${who} changed ${someOf(changes)}` }, cause: who, changes };
}

const requestFact = (request: ApiRequest): Problem["facts"] => [["request", requestLine(request)]];

/** The cause of every argument that leaves its segment. */
export const UNENCODED = "not encoded";
const SPLIT_TEXT = /^([\w-]{3,})([/?#])([\w-]{3,})$/;
const HAS_SEGMENTS = /^(?:(?:file)?path|file(?:name)?|dir(?:ectory)?|folder|prefix|ref|branch)$/;
const IS_ADDRESS = /^(?:ur[il]|endpoint|route)$/;

/** Whether an argument's name or schema says that it may give more than a segment. */
function maySplit(mark: string, name: string, node: SchemaNode): boolean {
  const last = wordsOfName(name).at(-1) ?? "";
  if (IS_ADDRESS.test(last)) return true;
  return mark === "/" && (HAS_SEGMENTS.test(last) || /\/|slash|\bpath\b/i.test(textsIn(node.keywords).join()));
}

function isSplitIn(request: ApiRequest, head: string, mark: string, tail: string): boolean {
  const segments = segmentsOf(request.path);
  if (mark === "/") return segments.some((each, at) => each.endsWith(head) && segments[at + 1]?.startsWith(tail));
  if (!request.path.endsWith(head)) return false;
  // A client drops a fragment, and with it the rest of the address.
  return mark === "#" ? !requestLine(request).includes(tail) : Object.keys(request.query)[0]?.startsWith(tail) === true;
}

const leavesItsSegment: Oracle = ({ tool, args, exchanges, isProbe }) => {
  for (const [path, value] of exchanges.length > 0 ? leavesOf(args) : []) {
    const [text, head = "", mark = "", tail = ""] = SPLIT_TEXT.exec(textOf(value)) ?? [];
    if (text === undefined || isProbe?.(text) === false) continue;
    const node = path.reduce((outer, key) => outer.child(key), SchemaNode.of(tool.inputSchema));
    const split = exchanges.find(({ request }) => isSplitIn(request, head, mark, tail));
    if (!split || (mark === "/" && split.multiSegmentValues?.some((each) => each.includes(text)))) continue;
    if (split.breach?.part !== "path" && maySplit(mark, path.findLast((key) => typeof key === "string") ?? "", node))
      continue;
    const message = `the ${mark} in ${formatPath(path)} is not encoded, and changes the request's path`;
    return { problem: { message, facts: requestFact(split.request) }, cause: UNENCODED };
  }
  return undefined;
};

/** A schema that is looser than the description lets a call break it in dozens of places, which are one finding. */
const breaksDescription: Oracle = ({ exchanges }) => {
  const { request, breach } = exchanges.find((each) => each.breach) ?? {};
  return breach && { problem: breach.problem, cause: `${request?.method} ${breach.part}` };
};

const TELLS_OF_FAILURE =
  /error|exception|fail|problem|warning|unauthori[sz]ed|unauthenticated|denied|refused|forbidden|invalid|expired|unavailable|unreachable|unhealthy|offline|degraded|stale|fallback|timed? ?out|\b(?:down|cannot|unable|401|50\d|ECONN\w+)\b|(?:could|can|did)(?:n['’]?t|['’]t| not)|not (?:auth|avail|reach|connect|logged|respond)|try again|\b(?:ok|success|healthy|connected|authenticated|reachable|available|valid)\W+false/i;
const DENIES_FAILURE =
  /\b(?:no|0) (?:error|fail|warning|problem)\w*|\w*(?:error|fail|warning|stale)\w*\\?["']?: ?(?:null|none|false|0|\[\]|\{\}|""|'')/gi;

/** Whether a text says that something has failed, other than by echoing the arguments. */
function tellsOfFailure(text: string, args: JsonObject): boolean {
  const echoes = Object.values(args)
    .flatMap(textsIn)
    .filter((input) => TELLS_OF_FAILURE.test(input));
  const own = echoes.reduce((rest, input) => rest.replaceAll(input, ""), text);
  return TELLS_OF_FAILURE.test(own.replace(DENIES_FAILURE, ""));
}

/** A write has been carried out once its status has come, whatever becomes of the body. */
function failureOf({ request, response }: AnsweredRequest<ApiRequest>): string | undefined {
  if (!response) return undefined;
  const { status, fault } = response;
  if (fault === "close" || (fault === "cut" && request.method === "GET")) return "a broken connection";
  return status === 401 || status >= 500 ? `HTTP ${status}` : undefined;
}

const hidesFailure: Oracle = ({ exchanges, output, args }) => {
  const [first] = exchanges;
  if (!first || output.isError || !exchanges.every(failureOf)) return undefined;
  if (tellsOfFailure(`${output.text}\n${output.output}`, args)) return undefined;
  const message = `every request got ${listed([...new Set(exchanges.flatMap((each) => failureOf(each) ?? []))], "or")}, and the tool reported success`;
  return { problem: { message, actual: output.output, facts: requestFact(first.request) }, cause: "" };
};

const readerSendsWrite: Oracle = ({ tool, exchanges }) => {
  const write = tool.readOnly && exchanges.find(({ request }) => /^(?:PUT|PATCH|DELETE)$/.test(request.method));
  if (!write) return undefined;
  const message = `a tool that is marked read-only sent ${write.request.method}`;
  return { problem: { message, facts: requestFact(write.request) }, cause: "request" };
};

const readerChanges: Oracle = (evidence) =>
  evidence.tool.readOnly ? changedBy("a tool that is marked read-only", evidence) : undefined;

const repeatChanges: Oracle = (evidence) =>
  evidence.isRepeat && isIdempotent(evidence.tool) && !evidence.output.isError
    ? changedBy("the second call of a tool that is marked idempotent", evidence)
    : undefined;

const refusalChanges: Oracle = (evidence) =>
  evidence.output.isError && !evidence.tool.readOnly ? changedBy("a call that was refused", evidence) : undefined;

export const ORACLES = {
  "bad-request": [leavesItsSegment, breaksDescription],
  "hides-failure": [hidesFailure],
  "false-hint": [readerSendsWrite, readerChanges, repeatChanges],
  "partial-write": [refusalChanges],
} satisfies Partial<Record<FindingKind, readonly Oracle[]>>;

export type ConductKind = keyof typeof ORACLES;
export const CONDUCT_KINDS = Object.keys(ORACLES) as ConductKind[];

/** Empty for a call that was not watched. */
export function conductSymptoms(output: CallOutput, circumstances: Circumstances): Symptom[] {
  const { tool, args = {}, exchanges = [], changes = [] } = (output.conduct ?? {}) as Partial<Conduct<ApiRequest>>;
  if (!tool) return [];
  const own = ownChanges(changes, circumstances.mayChange);
  const evidence = { ...circumstances, tool, args, exchanges, changes: own, output };
  return CONDUCT_KINDS.flatMap((kind) =>
    ORACLES[kind].flatMap((oracle) => oracle(evidence) ?? []).map((found) => ({ ...found, kind })),
  );
}
