import { dirname } from "node:path";
import { type CommandLine, pairOf } from "../../base/command-line.ts";
import { asFatal, badInput, type FatalError } from "../../base/fatal.ts";
import { isCredentialName, SHORTEST } from "../../base/secrets/credentials.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { AtomicFile } from "../../base/system/files/atomic-file.ts";
import { offerSpareFolder } from "../../base/system/files/temp.ts";
import type { ClosableSink } from "../../base/system/streams/sink.ts";
import { commandChannel, openStreams, stderr, stdout } from "../../base/system/streams/stream-sink.ts";
import { hasColour, isInteractive, type Stream, terminalWidth } from "../../base/system/streams/terminal.ts";
import {
  characterReference,
  mayReachRunner,
  pathMayReachRunner,
  UNDER_GITHUB_ACTIONS,
  withoutCommands,
} from "../../base/system/streams/workflow-commands.ts";
import { listed, suggest } from "../../base/words.ts";
import { AGAINST } from "../../features/against/against.ts";
import { VERBOSE } from "../../features/evidence/evidence.ts";
import { OUTPUT, QUIET, REPORT } from "../../report/flags.ts";
import { FORMATS } from "../../report/formats.ts";
import { COLOUR, PLAIN } from "../../report/printable.ts";
import type { CreateReporter, Reporter } from "../../report/reporter.ts";
import type { Pane } from "../../report/text/screen.ts";
import { createTextReporter } from "../../report/text/text.ts";
import { EXTRA_VARS, SERVER } from "./rondo-flags.ts";
import { HEADER, headerIn, TRACE } from "./server-flags.ts";

/** Learns the credentials on the command line, since a message may quote it before any server is started. */
export function learnTypedCredentials(line: CommandLine, secrets: Secrets): void {
  secrets.addCommand(line.words);
  for (const text of [...line.values(SERVER), ...line.values(AGAINST)]) secrets.addCommand([text]);
  for (const text of line.values(EXTRA_VARS)) {
    // A mistaken separator counts too, since its error quotes the text.
    const [, name = "", value = ""] = /^([^=:]*)[=:](.*)$/s.exec(text) ?? [];
    if (isCredentialName("key", name)) secrets.addValue(value, SHORTEST.guessed);
    secrets.addFromText(text);
  }
  for (const header of line.values(HEADER).map(headerIn)) if (header) secrets.addHeader(...header);
}

/** A report, and where it goes. */
export interface OpenReport {
  readonly reporter: Reporter;
  readonly sink: ClosableSink;
  readonly file?: AtomicFile;
  /** The format that the file is written in. */
  readonly format?: string;
}

export function paneOf(stream: Stream): Pane & { readonly sink: ClosableSink } {
  return { sink: { stdout, stderr }[stream], paint: hasColour(stream) ? COLOUR : PLAIN };
}

async function formatNamed(name: string): Promise<CreateReporter> {
  const load = Object.hasOwn(FORMATS, name) ? FORMATS[name] : undefined;
  if (load) return (await load()).createReporter;
  throw badInput({ message: `no report format named "${name}"`, hint: suggest(name, Object.keys(FORMATS), "formats") });
}

/** What a person reads: the whole text report, or only failures and the summary beside a machine format. */
function humanReport(line: CommandLine, stream: Stream): OpenReport {
  const report = paneOf(stream);
  const width = isInteractive("stderr") ? (): number => terminalWidth("stderr") : undefined;
  const quiet = line.has(QUIET);
  // A bar would be torn by a trace, or by a machine format on the same terminal.
  const showsProgress = !quiet && !line.has(TRACE) && (stream === "stdout" || !isInteractive("stdout"));
  const options = { listsCases: (stream === "stdout" || line.has(VERBOSE)) && !quiet, showsProgress };
  return { sink: report.sink, reporter: createTextReporter({ report, aside: paneOf("stderr"), width }, options) };
}

/** For a report that GitHub's runner may read. Markup has an escape of its own, which keeps its values. */
function forRunner(format: string, sink: ClosableSink): ClosableSink {
  return withoutCommands(sink, format === "junit" || format === "html" ? characterReference : undefined);
}

async function stdoutReport(format: string): Promise<OpenReport> {
  const create = await formatNamed(format);
  return { sink: stdout, reporter: create(mayReachRunner(1) ? forRunner(format, stdout) : stdout) };
}

async function fileReport(request: string, others: readonly OpenReport[]): Promise<OpenReport> {
  const [format, path] = pairOf(request) ?? [];
  if (!format || !path) {
    throw badInput({
      message: `--report must be FORMAT=FILE, not "${request}"`,
      hint: `the formats are ${listed(Object.keys(FORMATS))}`,
    });
  }
  if (format === "otlp" && /^https?:\/\//i.test(path)) {
    const { collectorReport } = await import("../../report/otlp-collector.ts");
    return collectorReport(path, (warning) => stderr.write(`warning: ${warning}\n`));
  }
  const create = await formatNamed(format);
  if (others.some(({ file }) => file?.isAt(path)))
    throw badInput({ message: `two reports would be written to ${path}` });
  const sink = new AtomicFile(path);
  if (!sink.isDevice) offerSpareFolder(dirname(path));
  return {
    sink,
    file: sink,
    format,
    reporter: create(pathMayReachRunner(path) ? forRunner(format, sink) : sink, dirname(path)),
  };
}

interface OpenedReports {
  /** In the order in which they are finished, the one for people last. */
  readonly reports: readonly OpenReport[];
  /** Why a report could not be opened. The others still tell of it. */
  readonly failures: readonly FatalError[];
}

export async function openReports(line: CommandLine): Promise<OpenedReports> {
  openStreams();
  const reports: OpenReport[] = [];
  const failures: FatalError[] = [];
  const add = (opening: Promise<OpenReport>): Promise<unknown> =>
    opening.then(
      (report) => reports.push(report),
      (error) => failures.push(asFatal(error)),
    );
  for (const request of line.values(REPORT)) await add(fileReport(request, reports));
  // A device or a collector is the likeliest to fail, and the reports after it can still say so.
  const isFrail = ({ file }: OpenReport): number => Number(file?.isDevice ?? true);
  reports.sort((a, b) => isFrail(b) - isFrail(a));
  const output = line.value(OUTPUT) ?? "text";
  if (output !== "text") await add(stdoutReport(output));
  if (UNDER_GITHUB_ACTIONS) {
    await add(
      import("../../report/annotations.ts").then(({ createReporter }) => ({
        sink: stderr,
        reporter: createReporter(commandChannel),
      })),
    );
  }
  return { reports: [...reports, humanReport(line, output === "text" ? "stdout" : "stderr")], failures };
}
