import type { Notify } from "../base/event.ts";
import { badInput } from "../base/fatal.ts";
import { textOf } from "../base/json.ts";
import type { Problem } from "../base/problem.ts";
import { stableName } from "../base/result.ts";
import type { Row } from "../base/row.ts";
import { counted, suggest } from "../base/words.ts";
import { compiledAt } from "../language/query/error.ts";
import type { Pattern } from "../language/query/pattern.ts";
import { compilePattern } from "../language/query/pattern.ts";
import type { Formula } from "../language/template/formula.ts";
import type { Binding } from "../language/template/scope.ts";
import { type GivenHeaders, headersWithoutUrl } from "../mcp/credentials.ts";
import { configFiles, LOCAL_CONFIG } from "../mcp/lookup.ts";
import { isPlayed } from "./analysis/iterations.ts";
import { previewOf } from "./analysis/preview-steps.ts";
import { cellScanner } from "./check-cells.ts";
import { withCasesMatching } from "./choose-steps.ts";
import { findRondos, warnOfPassedOver } from "./find.ts";
import { inputScanner, readDescriptions } from "./inputs.ts";
import { isCall } from "./plan.ts";
import { type AxesHook, type PrepareOptions, prepareRondo } from "./prepare.ts";
import { type Rondo, scopeOf } from "./rondo.ts";
import { rowLabel, rowName, rowValues } from "./rows.ts";
import { numberOf, type RowRange, type RowTest, rowCountOf, type Scanner, type Selection, scanRows } from "./scan.ts";
import { rowMatches, whereOf, whereProblems } from "./table/where.ts";
import { givenKeys } from "./vars.ts";

/** Which rondos to read, and which of their steps and rows. Paths are relative to the current folder. */
export interface RondoOptions {
  /** Rondos, or folders of them. */
  readonly paths: readonly string[];
  /** Tables or globs, which are appended or crossed. They replace a rondo's own `data`. */
  readonly data?: readonly string[];
  /** Further axes, each written `key=a,b`. */
  readonly matrix?: readonly string[];
  /** Only enough rows for every so many values of different axes to meet. `where` is then their constraint. */
  readonly pairwise?: number;
  /** Of every workbook. */
  readonly sheets?: readonly string[];
  readonly encoding?: string;
  readonly delimiter?: string;
  /** Keys that override the rows. */
  readonly overrides?: ReadonlyMap<string, string>;
  /** YAML or JSON maps of such keys, which `overrides` win over. */
  readonly vars?: readonly string[];
  /** Keys with types, which both of those win over. */
  readonly keys?: ReadonlyMap<string, Binding>;
  /** A command line or URL that replaces the default server's. */
  readonly server?: string;
  /** Sent to the default server, in place of its own headers of those names. */
  readonly headers?: GivenHeaders;
  readonly tags?: readonly string[];
  readonly skipTags?: readonly string[];
  readonly rows?: readonly RowRange[];
  /** A CEL expression. */
  readonly where?: string;
  /** A pattern for the names of cases. */
  readonly grep?: string;
}

/** Whether the options leave some of a rondo's rows or steps out. */
export function isFiltered({ rows, where, grep, pairwise, tags, skipTags }: RondoOptions): boolean {
  return Boolean(rows || pairwise || (where ?? grep) !== undefined || tags?.length || skipTags?.length);
}

/** What a command needs of its rondos. */
interface Purpose extends Pick<PrepareOptions, "serversOnly" | "offline" | "plan"> {
  /** Refuses a row that gives a value which could never work. */
  readonly checksCells?: boolean;
  readonly hooks?: readonly (AxesHook & {
    prepare?(rondo: Rondo): Rondo;
    scan?(rondo: Rondo): Scanner | undefined | Promise<Scanner | undefined>;
  })[];
}

type ReadContext = Pick<PrepareOptions, "secrets" | "inputs" | "notify"> & { readonly signal: AbortSignal };

/** Some reports put the row's number before its label, and JUnit has a name of its own. */
function isNamed(rondo: Rondo, row: Row, grep: Pattern): boolean {
  const values = rowValues(rondo, row);
  const name = rowName(rondo, row, values);
  const names = [name, rowLabel(rondo, row, values), stableName({ name, suite: rondo.suite, row: values })];
  return names.some((one) => grep.test(one));
}

/** Undefined where all of a rondo's rows are asked for. One that lacks the keys of `--where` has no row that matches. */
function askedRows(
  rondo: Rondo,
  ranges: RondoOptions["rows"],
  where: Formula | undefined,
  grep: Pattern | undefined,
): RowTest | undefined {
  if (rondo.plan.steps.length === 0 || (where && whereProblems(where, rondo.plan, rondo.layers).length > 0))
    return () => false;
  if (!ranges && !where && !grep) return undefined;
  return (row) =>
    (!ranges || ranges.some(([first, end]) => first <= numberOf(row) && numberOf(row) <= end)) &&
    (!where || rowMatches(where, scopeOf(rondo, row), row)) &&
    (!grep || !row || isNamed(rondo, row, grep));
}

/** Refuses the options that have no effect on any of the rondos, or warns of them. */
function checkOptions(rondos: readonly Rondo[], options: RondoOptions, notify: Notify): void {
  const { headers, sheets, pairwise, tags = [], skipTags = [] } = options;
  const all = rondos.flatMap((rondo) => [rondo, ...rondo.companions]);
  if (headers?.size && !all.some(({ servers, defaultServer }) => servers.get(defaultServer)?.url))
    throw headersWithoutUrl();
  if (sheets?.length && !rondos.some(({ tableFiles }) => tableFiles.some(({ dialect }) => dialect === "sheet")))
    throw badInput({ message: "--sheet has no effect, since no table is an .xlsx workbook" });
  if (pairwise && rondos.every(({ layers }) => layers.table.columns.every(({ axis }) => axis === 0)))
    notify("warning", {
      message: "--pairwise has no effect with fewer than two axes",
      hint: "a table is one axis, with its rows as the values; add axes with matrix or --matrix",
    });
  const known = [...new Set(rondos.flatMap((rondo) => rondo.tags))];
  for (const tag of [...tags, ...skipTags].filter((given) => !known.includes(given)))
    notify("warning", { message: `no step has the tag "${tag}"`, hint: suggest(tag, known, "tags") });
}

/** Rows may all be spared, but `--row`, `--where`, `--grep` and the tags must choose some. */
function checkChoice(selections: readonly Selection[], last: number, where?: Formula, grep?: Pattern): void {
  const rondos = selections.map(({ rondo }) => rondo);
  const largest = Math.max(...rondos.map(rowCountOf));
  if (Number.isFinite(last) && last > largest)
    throw badInput({
      message: `--row asks for row ${last}, but there ${largest === 1 ? "is" : "are"} only ${counted(largest, "row")}`,
    });
  const problems = rondos.map(({ plan, layers }) => (where ? whereProblems(where, plan, layers) : []));
  const able = rondos.filter((_, index) => problems[index]?.length === 0);
  if (able.length === 0) throw badInput(...(problems[0] ?? []));
  if (grep && selections.every(({ asked }) => asked === 0))
    throw badInput({ message: `no case matches --grep ${grep.source}`, hint: "--dry-run lists their names" });
  if (able.every(({ plan }) => plan.steps.length === 0))
    throw badInput({ message: "--tags and --skip-tags leave no step to play" });
  if (selections.every(({ asked }) => asked === 0))
    throw badInput({ message: `no row matches ${where ? `--where ${where.expression.source}` : "--row"}` });
}

/** Reads and checks the rondos, with their tables, keys and tags, and chooses their rows. No server is started. */
export async function selectRondos(
  options: RondoOptions,
  context: ReadContext,
  purpose: Purpose = {},
): Promise<Selection[]> {
  const { secrets, notify, signal, inputs } = context;
  const { paths, data = [], matrix = [], vars = [], rows: ranges } = options;
  inputs.add(...paths, ...data, ...vars, LOCAL_CONFIG);
  const overrides = new Map([...(options.keys ?? []), ...givenKeys(vars, options.overrides ?? new Map())]);
  for (const { value } of overrides.values()) secrets.addFromText(textOf(value));
  const where = whereOf(options.where);
  const grep = options.grep === undefined ? undefined : compiledAt({ file: "--grep" }, compilePattern, options.grep);
  const last = ranges ? Math.max(...ranges.map(([, end]) => end)) : Number.POSITIVE_INFINITY;
  const common = {
    ...options,
    ...purpose,
    ...{ secrets, signal, inputs, data, matrix, overrides },
    pairwise: options.pairwise === undefined ? undefined : { strength: options.pairwise, where },
    tags: { only: options.tags ?? [], skip: options.skipTags ?? [] },
  };
  const cellProblems = new Map<string, Problem>();
  const select = async (read: Rondo, own: readonly Scanner[]): Promise<Selection> => {
    const { hooks = [] } = purpose;
    const chosen = grep && !read.table ? withCasesMatching(read, grep) : read;
    const rondo = hooks.reduce((sofar, each) => each.prepare?.(sofar) ?? sofar, chosen);
    for (const each of [rondo, ...rondo.companions]) await readDescriptions(each, context);
    const scanners = [...own, ...[rondo, ...rondo.companions].map((each) => inputScanner(each, context))];
    if (purpose.checksCells) scanners.push(cellScanner(rondo, cellProblems));
    for (const each of hooks) scanners.push((await each.scan?.(rondo)) ?? {});
    return scanRows(rondo, scanners, {
      isAsked: askedRows(rondo, ranges, where, grep),
      last,
      signal,
    });
  };

  const found = purpose.plan ? { files: [purpose.plan.file], passedOver: [] } : findRondos(paths);
  const selections: Selection[] = [];
  for (const file of found.files)
    selections.push(
      await prepareRondo(file, { ...common, notify: (level, problem) => notify(level, problem, file) }, select),
    );
  const rondos = selections.map(({ rondo }) => rondo);
  // Only then, since finding the home folder may open a socket to the system's name service.
  const looksUp = rondos.some(
    ({ plan, companions }) => companions.length > 0 || plan.servers.values().some((entry) => "configured" in entry),
  );
  if (looksUp || options.server !== undefined) inputs.add(...configFiles());
  warnOfPassedOver(
    found,
    rondos.map(({ plan }) => plan),
    notify,
  );
  checkOptions(rondos, options, notify);
  if (!purpose.plan) checkChoice(selections, last, where, grep);
  if (cellProblems.size > 0) throw badInput(...cellProblems.values());
  return selections;
}

/** For a command that takes one rondo. */
export async function selectOneRondo(
  command: string,
  options: RondoOptions,
  context: ReadContext,
  purpose?: Purpose,
): Promise<Selection> {
  const selections = await selectRondos(options, context, purpose);
  if (selections.length === 1) return selections[0] as Selection;
  throw badInput({ message: `${command} takes one rondo, but ${options.paths[0]} holds ${selections.length}` });
}

/** Whether the rows that are left to other runs make any call. The rows of this one may then all be skipped. */
export async function sparedRowsCall(selections: readonly Selection[]): Promise<boolean> {
  for (const { rondo, sparedRows } of selections) {
    const preview = previewOf(rondo);
    for await (const rows of sparedRows())
      for (const row of rows) for (const step of preview.row(row)) if (isCall(step.step) && isPlayed(step)) return true;
  }
  return false;
}
