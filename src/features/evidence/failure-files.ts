import { isUtf8 } from "node:buffer";
import type { CallRecord, LogCopy, RawEvidence } from "../../base/evidence.ts";
import { isList, isObject, type Json, type JsonObject, mapStrings } from "../../base/json.ts";
import { formatPlace, lineOf, type Problem } from "../../base/problem.ts";
import { type CaseResult, isFailure, type StepResult } from "../../base/result.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { counted } from "../../base/words.ts";
import { visible } from "../../report/printable.ts";
import { failureLines, renderProblem } from "../../report/result-text.ts";

type NamedFile = readonly [name: string, content: string | Uint8Array];

/** A server chooses among these, and never spells a name itself. */
const EXTENSIONS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    "image/png": "png",
    "image/jpeg": "jpg",
    "image/jpg": "jpg",
    "image/gif": "gif",
    "image/webp": "webp",
    "image/avif": "avif",
    "image/bmp": "bmp",
    "image/tiff": "tiff",
    "image/svg+xml": "svg",
    "audio/wav": "wav",
    "audio/x-wav": "wav",
    "audio/mpeg": "mp3",
    "audio/ogg": "ogg",
    "audio/flac": "flac",
    "application/pdf": "pdf",
    "application/json": "json",
    "application/gzip": "gz",
    "application/zip": "zip",
    "text/plain": "txt",
  }),
);

const BASE64 = /^[\w+/\r\n-]+={0,2}\s*$/;
const WITHHELD = "*** (withheld, since it holds a secret)";

/** The field in which an image, audio or a resource has its base64. */
function binaryField(holder: JsonObject): string | undefined {
  const field = holder.type === "image" || holder.type === "audio" ? "data" : "blob";
  return typeof holder[field] === "string" && BASE64.test(holder[field]) ? field : undefined;
}

/** The same bytes with their secrets masked. Undefined where they hold one and are no text, which a mask would break. */
function maskedBytes(bytes: Buffer, secrets: Secrets): Buffer | undefined {
  if (secrets.isEmpty) return bytes;
  const text = bytes.toString();
  const masked = secrets.maskEvidence(text);
  const safe = masked === text ? bytes : isUtf8(bytes) ? Buffer.from(masked) : undefined;
  // A key is often listed as its base64.
  const encoded = safe?.toString("base64") ?? "";
  return secrets.mask(encoded) === encoded ? safe : undefined;
}

/** Masks every text, name and number of a message, and hands each piece of binary content to `onBinary`. */
function maskedJson(value: Json, secrets: Secrets, onBinary: (holder: JsonObject, bytes: Buffer) => void): Json {
  if (isList(value)) return value.map((item) => maskedJson(item, secrets, onBinary));
  if (!isObject(value)) return secrets.maskData(value);
  const binary = binaryField(value);
  const fields = Object.entries(value).map(([key, item]) => {
    if (key !== binary) return [secrets.maskEvidence(key), maskedJson(item, secrets, onBinary)];
    const given = Buffer.from(item as string, "base64");
    const bytes = maskedBytes(given, secrets);
    if (bytes) onBinary(value, bytes);
    return [key, bytes === given ? secrets.mask(item as string) : (bytes?.toString("base64") ?? WITHHELD)];
  });
  return Object.fromEntries(fields);
}

/** The masked files of one call, each named from its `number` on. */
function callFiles(number: number, call: CallRecord, secrets: Secrets): NamedFile[] {
  const binaries: NamedFile[] = [];
  const keep = ({ mimeType, type }: JsonObject, bytes: Buffer): void => {
    const [mime = ""] = String(mimeType).toLowerCase().split(/[;\s]/);
    const kind = type === "image" || type === "audio" ? type : "blob";
    binaries.push([`${number}-${kind}-${binaries.length + 1}.${EXTENSIONS.get(mime) ?? "bin"}`, bytes]);
  };
  const file = (part: string, value: Json | undefined, onBinary: typeof keep = () => {}): NamedFile[] =>
    value === undefined
      ? []
      : [[`${number}-${part}.json`, `${JSON.stringify(maskedJson(value, secrets, onBinary), null, 2)}\n`]];
  const messages = [
    ...file("request", call.request),
    ...file("reply", call.reply, keep),
    ...file("notifications", call.notifications),
    ...file("api-requests", call.apiRequests),
  ];
  return [...messages, ...binaries];
}

/** A long loop with one bad item would otherwise bury it under thousands of files. */
const MOST_PASSED_CALLS = 50;

/** What is kept of one failure. */
export interface FailureFiles {
  readonly files: Iterable<NamedFile>;
  readonly logs: readonly LogCopy[];
}

/** Masked, but not cut as it is for a report. */
function maskedProblem(
  { message, place, hint, expected, actual, diff, facts, stderr, services }: Problem,
  secrets: Secrets,
): Problem {
  return {
    ...mapStrings({ message, hint, expected, actual, diff, facts }, (text) => secrets.maskEvidence(text)),
    place: place && lineOf(place),
    stderr: stderr && secrets.maskLog(stderr),
    services: services?.map(([name, output]) => [name, secrets.maskLog(output).trimEnd()]),
  };
}

function caseText({ name, suite, status, row, steps, plays }: CaseResult, secrets: Secrets): string[] {
  const masked = <T>(value: T): T => mapStrings(value, (text) => secrets.maskEvidence(text));
  const failed = steps.filter(isFailure).map(({ name, at, status, target, sent, problems }) => ({
    ...masked({ name, target, sent }),
    ...{ at, status, durationMs: 0, notes: [] },
    problems: problems.map((problem) => maskedProblem(problem, secrets)),
  }));
  const whole = { name: masked(name), suite, status, durationMs: 0, row: masked(row), steps: failed, plays };
  return [visible(whole.name), ...failureLines(whole)];
}

function evidenceIn(problems: readonly Problem[]): RawEvidence[] {
  return [...new Set(problems.flatMap(({ evidence, logs }) => evidence ?? (logs ? { calls: [], logs } : [])))];
}

function* filesOf(
  text: readonly string[],
  calls: readonly (readonly [number, RawEvidence["calls"][number]])[],
  secrets: Secrets,
): Generator<NamedFile> {
  yield ["failure.txt", `${text.join("\n")}\n`];
  for (const [number, call] of calls) yield* callFiles(number, call, secrets);
}

function stepTitle({ name, at, status }: StepResult, secrets: Secrets): string {
  return visible([status.padEnd(7), secrets.mask(name), at && formatPlace(lineOf(at))].filter(Boolean).join("  "));
}

/** The whole failure as text, with a list of the case's calls, and the files of each. */
export function caseFiles(result: CaseResult, secrets: Secrets): FailureFiles {
  const evidenceOf = ({ evidence, problems }: StepResult): RawEvidence[] => [
    ...evidenceIn(problems),
    ...(evidence ? [evidence] : []),
  ];
  const all = result.steps
    .flatMap((step) => evidenceOf(step).flatMap(({ calls }) => calls.map((call) => ({ step, call }))))
    .map((entry, index) => ({ ...entry, number: index + 1 }));
  const firstFailure = all.findIndex(({ step }) => isFailure(step));
  const distance = ({ number }: (typeof all)[number]): number =>
    Math.abs(number - 1 - (firstFailure < 0 ? all.length : firstFailure));
  const passed = all.filter(({ step }) => !isFailure(step)).sort((a, b) => distance(a) - distance(b));
  const dropped = new Set(passed.slice(MOST_PASSED_CALLS));
  const kept = all.filter((entry) => !dropped.has(entry));
  const list = [
    ...kept.map(
      ({ number, step, call }) =>
        `  ${number}  ${stepTitle(step, secrets)}${call.isToReference ? "  (the reference)" : ""}`,
    ),
    ...(dropped.size > 0 ? [`  and ${counted(dropped.size, "call")} that passed, further from the failure`] : []),
  ];
  const text = [...caseText(result, secrets), ...(list.length > 0 ? ["", "calls", ...list] : [])];
  return {
    files: filesOf(
      text,
      kept.map(({ number, call }) => [number, call]),
      secrets,
    ),
    logs: result.steps.flatMap(evidenceOf).flatMap(({ logs }) => logs),
  };
}

/** The same for the problems that ended a run early. */
export function stopFiles(
  problems: readonly Problem[],
  secrets: Secrets,
): FailureFiles & { readonly hasCalls: boolean } {
  const evidence = evidenceIn(problems);
  const calls = evidence.flatMap(({ calls }) => calls).map((call, index) => [index + 1, call] as const);
  const text = problems.map((problem) => renderProblem("error", maskedProblem(problem, secrets)));
  return {
    files: filesOf(text, calls.slice(-MOST_PASSED_CALLS - 1), secrets),
    logs: evidence.flatMap(({ logs }) => logs),
    hasCalls: calls.length > 0,
  };
}
