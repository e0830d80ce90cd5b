import type { ConnectOptions } from "../mcp/session.ts";
import { badInput } from "../model/fatal.ts";
import type { Secrets } from "../model/secrets.ts";
import { suggest } from "../model/words.ts";
import { visible } from "../report/paint.ts";
import { findRondos, warnOfPassedOver } from "../rondo/find.ts";
import { type PrepareOptions, prepareRondo, type Rondo } from "../rondo/prepare.ts";
import type { Runtime, Surroundings } from "../run/runtime.ts";
import { type Selection, select } from "../run/selection.ts";
import { stderr } from "../system/stream-sink.ts";
import type { Arguments } from "./arguments.ts";
import { commaList, filtersOf, overridesOf, timeoutOf } from "./values.ts";

export function traceOf(args: Arguments, secrets: Secrets): ConnectOptions["trace"] {
  if (!args.has("trace")) return undefined;
  return (direction, message) =>
    stderr.write(`${direction === "sent" ? "→" : "←"} ${visible(secrets.mask(message))}\n`);
}

export function runtimeOf(args: Arguments, run: Surroundings): Runtime {
  return {
    run,
    timeoutMs: timeoutOf(args),
    safe: args.has("safe"),
    keepWorkspace: args.has("keep-workspace"),
    trace: traceOf(args, run.secrets),
  };
}

/** Reads and checks the rondos that the command line names, with its tables, keys and tags. */
export async function prepareRondos(
  args: Arguments,
  { secrets, notify, signal, inputs }: Surroundings,
  { paths = args.words, serversOnly }: { readonly paths?: readonly string[]; readonly serversOnly?: boolean } = {},
): Promise<Rondo[]> {
  const options: PrepareOptions = {
    secrets,
    notify,
    signal,
    inputs,
    serversOnly,
    offline: args.has("offline"),
    data: args.values("data"),
    matrix: args.values("matrix"),
    encoding: args.value("encoding"),
    delimiter: args.value("delimiter"),
    overrides: overridesOf(args),
    server: args.value("server"),
    tags: { only: commaList(args, "tags"), skip: commaList(args, "skip-tags") },
  };
  const found = findRondos(paths);
  const rondos: Rondo[] = [];
  for (const file of found.files) rondos.push(await prepareRondo(file, options));
  warnOfPassedOver(
    found,
    rondos.map(({ plan }) => plan),
    notify,
  );
  const tags = [...new Set(rondos.flatMap((rondo) => rondo.tags))];
  for (const tag of [...options.tags.only, ...options.tags.skip].filter((given) => !tags.includes(given))) {
    notify("warning", { message: `no step has the tag "${tag}"`, hint: suggest(tag, tags, "tags") });
  }
  return rondos;
}

/** For a command that takes one rondo. */
export async function prepareOne(args: Arguments, surroundings: Surroundings, serversOnly = false): Promise<Selection> {
  const rondos = await prepareRondos(args, surroundings, { serversOnly });
  if (rondos.length > 1)
    throw badInput({ message: `${args.name} takes one rondo, but ${args.words[0]} holds ${rondos.length}` });
  return (await select(rondos, filtersOf(args), surroundings.signal))[0] as Selection;
}
