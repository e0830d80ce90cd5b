import * as z from "zod/mini";
import { Exit } from "../../base/fatal.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { FINDING_KINDS } from "../../base/result.ts";

const text = z.optional(z.string());
const number = z.optional(z.number());
const texts = z.array(z.string());
const count = z.int().check(z.nonnegative());
const status = z.enum(["passed", "failed", "errored", "skipped"]);
const exitCode = z.literal(Object.values(Exit));

const place = z.optional(
  z.object({ file: z.string(), sheet: text, line: number, column: number, length: number, excerpt: text }),
);

const problem = z.object({
  message: z.string(),
  place,
  hint: text,
  expected: text,
  actual: text,
  diff: text,
  facts: z.optional(z.array(z.tuple([z.string(), z.string()]))),
  stderr: text,
  services: z.optional(z.array(z.tuple([z.string(), z.string()]))),
  isDifference: z.optional(z.boolean()),
});

const step = z.object({
  name: z.string(),
  at: place,
  status,
  durationMs: z.number(),
  target: text,
  callMs: number,
  otherCalls: z.optional(z.array(z.tuple([z.string(), z.number()]))),
  sent: text,
  span: z.optional(
    z.object({
      traceId: z.hex(),
      spanId: z.hex(),
      method: z.string(),
      startedAt: z.number(),
      subject: text,
      requestId: text,
      protocol: text,
      code: number,
      errorType: text,
    }),
  ),
  output: text,
  requests: text,
  problems: z.array(problem),
  moreProblems: z.optional(count),
  notes: texts,
  skippedBaseline: z.optional(z.boolean()),
});

const artifacts = z.optional(z.object({ folder: z.string(), files: texts }));
const search = z.object({
  number: count,
  tool: z.string(),
  calls: count,
  accepted: count,
  findings: z.array(
    z.object({
      kind: z.enum(FINDING_KINDS),
      args: z.custom<JsonObject>(isObject),
      message: z.string(),
      repeats: z.boolean(),
    }),
  ),
});

const shard = z.object({ index: count, count }).check(z.refine(({ index, count }) => index >= 1 && index <= count));

const server = z.object({ name: text, version: text, protocol: z.string(), reference: z.optional(z.boolean()) });

/** What each of our comments holds. */
export const COMMENTS = {
  start: z.object({
    version: text,
    startedAt: text,
    inputs: text,
    shard: z.optional(shard),
    expectedRows: number,
    dryRun: z.optional(z.boolean()),
    validates: z.optional(z.boolean()),
    rondos: z.optional(texts),
    verbose: z.optional(z.boolean()),
    compares: z.optional(z.boolean()),
  }),
  suite: z.object({
    name: z.string(),
    file: z.string(),
    columns: texts,
    nameColumns: z.optional(z.array(count)),
    digest: text,
  }),
  suiteEnd: z.object({ isWhole: z.boolean() }),
  server,
  notice: z.object({ level: z.enum(["note", "warning"]), problem }),
  tentative: z.object({ warnings: z.array(problem), refuted: z.array(problem), isStrict: z.boolean() }),
  panel: z.object({
    key: z.string(),
    title: z.string(),
    head: texts,
    rows: z.array(z.object({ status: z.optional(status), cells: texts })),
    data: z.optional(z.custom<Json>()),
  }),
  steps: z.array(
    z.union([
      z.array(z.number()),
      z.object({
        name: text,
        inPanel: z.optional(z.boolean()),
        artifacts,
        search: z.optional(search),
        steps: z.array(step),
      }),
    ]),
  ),
  end: z.object({
    counts: z.record(status, count),
    durationMs: z.number(),
    exitCode,
    stopped: z.array(problem),
    checked: z.boolean(),
    worstCode: exitCode,
  }),
};

export type StepEntry = z.infer<typeof COMMENTS.steps>[number];

/** The fields of a test's YAML block that are read back. The row's values are checked against its suite. */
export const BLOCK = z.object({
  source: text,
  row_number: z.optional(count),
  row: z.optional(z.custom<Json>()),
  row_digest: text,
  duration_ms: z.number(),
  status: z.optional(z.enum(["failed", "errored"])),
  xfail: text,
  step: text,
  message: text,
  rerun: text,
  plays: z.optional(count),
  failed_plays: z.optional(count),
  unchecked: z.optional(z.boolean()),
  carried_over: z.optional(z.object({ started_at: z.string(), servers: z.array(server) })),
});
