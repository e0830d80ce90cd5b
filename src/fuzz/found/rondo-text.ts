import { formatDuration } from "../../model/duration.ts";
import type { JsonObject } from "../../model/json.ts";
import { yamlText } from "../../rondo/write/document.ts";
import { quotedNode } from "../../rondo/write/nodes.ts";
import { MADE, VARIABLE_KEY } from "./reproduce.ts";

const HEADING = [
  "Each row of the table is a call that refrain fuzz found to go wrong. It passes once the server answers it",
  "properly or refuses it clearly. Keep the rows, so that the bugs stay mended.",
];
const SEAL = /^# refrain fuzz writes this file anew, unless it has been edited: (\w+)\n/;

export interface FoundRondo {
  /** The keys that say where its servers come from. */
  readonly setting: object;
  readonly table: object;
  readonly rows: readonly JsonObject[];
  /** The keys and columns of the fuzzed rondo. */
  readonly lentKeys: readonly string[];
  readonly timeoutMs: number;
  /** Whether an output of a `first` call may be a secret. */
  readonly hasSecrets: boolean;
}

/** The steps for the rows of one server. Those that no row needs are left out. */
function stepsFor(server: string | undefined, { rows, timeoutMs }: FoundRondo): object[] {
  const own = rows.filter((row) => row.on_server === server);
  const has = (column: string): boolean => own.some((row) => row[column] !== undefined);
  const isOnly = own.length === rows.length;
  const guard = isOnly ? [] : [`on_server == ${JSON.stringify(server ?? "")}`];
  const where = (...more: string[]): object => ({ when: [...guard, ...more].join(" && ") || undefined });
  const first = {
    name: "first calls <<item.tool>>",
    ...where(),
    server,
    loop: "<<first>>",
    tool: "<<item.tool>>",
    args: "<<item.args | expand>>",
    parse: "none",
    grab: { pattern: '<<item.grab | default "">>' },
    collect: MADE,
    expect: { graceful: true },
    ignore_errors: true,
  };
  const call = {
    name: "answers properly or refuses clearly",
    ...where(),
    server,
    tool: "<<tool>>",
    args: "<<args | expand>>",
    parse: "none",
    timeout: formatDuration(timeoutMs),
    expect: { graceful: true, is_error: has("must_refuse") ? "<<must_refuse>>" : undefined },
  };
  const survives = {
    ...where('string(dies_later) == "true"'),
    block: [{ sleep: "250ms" }, { name: "is still running", server, request: "tools/list" }],
  };
  return [...(has("first") ? [first] : []), call, ...(has("dies_later") ? [survives] : [])];
}

const sealOf = (body: string): string => Bun.hash.crc32(body).toString(16);

export function foundRondoText(found: FoundRondo): string {
  const { setting, table, rows, hasSecrets } = found;
  const servers = new Set(rows.map(({ on_server: server }) => server as string | undefined));
  const variables = [...new Set(JSON.stringify(rows).match(new RegExp(`(?<=<<${VARIABLE_KEY})\\w+`, "g")))].filter(
    (name) => !found.lentKeys.includes(VARIABLE_KEY + name),
  );
  const keys = variables.map((name) => [VARIABLE_KEY + name, `<<env.${name}>>`]);
  const secrets = [
    ...(hasSecrets && rows.some((row) => row.first) ? [MADE] : []),
    ...variables.map((name) => `env.${name}`),
  ];
  const body = yamlText(
    {
      ...setting,
      keys: keys.length > 0 ? Object.fromEntries(keys) : undefined,
      secrets: secrets.length > 1 ? secrets : secrets[0],
      isolate: "row",
      data: table,
      case: quotedNode("<<tool>>: <<kind>>"),
      rondo: [...servers].flatMap((server) => stepsFor(server, found)),
    },
    HEADING,
  );
  return `# refrain fuzz writes this file anew, unless it has been edited: ${sealOf(body)}\n${body}`;
}

/** What the first line says of a rondo that was written here, and whether the rest is still as it was. */
export function sealIn(text: string): { seal?: string; isIntact: boolean } {
  const plain = text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
  const [line = "", seal] = SEAL.exec(plain) ?? [];
  return { seal, isIntact: seal === sealOf(plain.slice(line.length)) };
}
