import { headersWithoutUrl } from "../mcp/given-headers.ts";
import { configFiles, LOCAL_CONFIG } from "../mcp/lookup.ts";
import type { Notify } from "../model/event.ts";
import { badInput } from "../model/fatal.ts";
import { textOf } from "../model/json.ts";
import { suggest } from "../model/words.ts";
import { findRondos, warnOfPassedOver } from "../rondo/find.ts";
import { type PrepareOptions, prepareRondo, type Rondo } from "../rondo/prepare.ts";
import { whereOf } from "../rondo/table/where.ts";
import { givenKeys } from "../rondo/vars.ts";
import { readAhead } from "../run/read-ahead.ts";
import { type Filters, type Selection, select } from "../run/selection.ts";
import type { RunServices } from "../run/services.ts";
import type { RondoOptions } from "./options.ts";

/** For commands that play no step, or start no server. */
export type Purpose = Pick<PrepareOptions, "serversOnly" | "offline" | "plan">;

/** Reads and checks the rondos, with their tables, keys and tags. No server is started. */
export async function prepareRondos(
  options: RondoOptions,
  services: RunServices,
  purpose: Purpose = {},
  notifyFor: (file: string) => Notify = () => services.notify,
): Promise<Rondo[]> {
  const { secrets, notify, signal, inputs } = services;
  const { paths, data = [], matrix = [], sheet, encoding, delimiter, vars = [], server, headers, against } = options;
  inputs.add(...paths, ...data, ...vars, LOCAL_CONFIG);
  const overrides = new Map([...(options.keys ?? []), ...givenKeys(vars, options.overrides ?? new Map())]);
  for (const { value } of overrides.values()) secrets.addUrls(textOf(value));
  const tags = { only: options.tags ?? [], skip: options.skipTags ?? [] };
  const common = {
    secrets,
    signal,
    inputs,
    data,
    matrix,
    pairwise:
      options.pairwise === undefined ? undefined : { strength: options.pairwise, where: whereOf(options.where) },
    sheet,
    encoding,
    delimiter,
    overrides,
    server,
    headers,
    against: against === undefined ? undefined : { server: against, copies: options.ignoreNoise ? 2 : 1 },
    tags,
    ...purpose,
  };
  const found = purpose.plan ? { files: [purpose.plan.file], passedOver: [] } : findRondos(paths);
  const rondos: Rondo[] = [];
  for (const file of found.files) {
    const rondo = await prepareRondo(file, { ...common, notify: notifyFor(file) });
    rondos.push({ ...rondo, files: await readAhead(rondo, services) });
    if (rondo.references[0]) await readAhead(rondo.references[0], services);
  }
  // Only then, since finding the home folder may open a socket to the system's name service.
  const looksUp = rondos.some(({ plan }) => plan.servers.values().some((entry) => "configured" in entry));
  if (looksUp || (server ?? against) !== undefined) inputs.add(...configFiles());
  // A folder may hold rondos of both kinds.
  if (
    headers?.size &&
    !rondos
      .flatMap((rondo) => [rondo, ...rondo.references])
      .some(({ servers, defaultServer }) => servers.get(defaultServer)?.url)
  )
    throw headersWithoutUrl();
  if (sheet !== undefined && !rondos.some(({ table }) => table?.columns.some(({ dialect }) => dialect === "sheet")))
    throw badInput({ message: "--sheet has no effect, since no table is an .xlsx workbook" });
  warnOfPassedOver(
    found,
    rondos.map(({ plan }) => plan),
    notify,
  );
  if (options.pairwise && rondos.every(({ layers }) => layers.table.columns.every(({ axis }) => axis === 0)))
    notify("warning", {
      message: "--pairwise has no effect with fewer than two axes",
      hint: "a table is one axis, with its rows as the values; add axes with matrix or --matrix",
    });
  const known = [...new Set(rondos.flatMap((rondo) => rondo.tags))];
  for (const tag of [...tags.only, ...tags.skip].filter((given) => !known.includes(given))) {
    notify("warning", { message: `no step has the tag "${tag}"`, hint: suggest(tag, known, "tags") });
  }
  return rondos;
}

export function filtersOf({ rows, where, shard }: RondoOptions): Filters {
  return {
    ranges: rows,
    shard,
    where: whereOf(where),
  };
}

/** The rondos, each with the rows that the options choose. */
export async function selectRondos(
  options: RondoOptions,
  services: RunServices,
  purpose?: Purpose,
): Promise<Selection[]> {
  const filters = filtersOf(options);
  return select(await prepareRondos(options, services, purpose), filters, services.signal);
}

/** For a command that takes one rondo. */
export async function selectOneRondo(
  command: string,
  options: RondoOptions,
  services: RunServices,
  purpose?: Purpose,
): Promise<Selection> {
  const selections = await selectRondos(options, services, purpose);
  if (selections.length === 1) return selections[0] as Selection;
  throw badInput({ message: `${command} takes one rondo, but ${options.paths[0]} holds ${selections.length}` });
}
