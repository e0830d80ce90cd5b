import { rmSync } from "node:fs";
import { join } from "node:path";
import { formatDuration } from "../../src/base/duration.ts";
import { workbook } from "../workbook.ts";
import { installed, SERVER, WORK, write } from "./inputs.ts";
import { type Cost, costOf, costsInTurn, type Job, peakOf } from "./measure.ts";

/** A run of one step for each row. What it leaves out is as in the plain run. */
interface Variant {
  /** The variant that makes the same calls without the feature. */
  readonly plain?: string;
  readonly rows?: number;
  readonly top?: object;
  readonly step?: object;
  readonly expect?: object;
  /** Makes the rondo's steps out of that one. */
  steps?(step: object): object[];
  /** Writes the table, before each turn. */
  tables?(rows: readonly Cells[], name: string): string[];
  readonly flags?: readonly string[];
  /** The flags of a run that comes once beforehand. */
  readonly first?: readonly string[];
}

type Cells = Record<string, string | number>;

const cellsOf = (n: number): Cells => ({
  n,
  says: `hello ${n}`,
  group: `group ${n >> 2}`,
  code: `k${n * 7919}-zq-${n}`,
});

const csv = (rows: readonly Cells[], name: string): string[] => [
  write(`${name}.csv`, `${[Object.keys(rows[0] ?? {}), ...rows.map(Object.values)].join("\n")}\n`),
];

function xlsx(rows: readonly Cells[], name: string): string[] {
  const strings: string[] = [];
  const cell = (value: unknown): string =>
    typeof value === "number" ? `<c><v>${value}</v></c>` : `<c t="s"><v>${strings.push(`<t>${value}</t>`) - 1}</v></c>`;
  const lines = [Object.keys(rows[0] ?? {}), ...rows.map(Object.values)].map((row) => row.map(cell).join(""));
  return [write(`${name}.xlsx`, workbook({ rows: lines.map((line) => `<row>${line}</row>`).join(""), strings }))];
}

const server = { command: SERVER[0], args: SERVER.slice(1) };
const ORDER = '{"id":<<n>>,"total":7.25,"tags":["new","paid","sent"],"buyer":{"name":"Ada <<n>>"}}';
const ORDERS = { plain: "a JSON reply", step: { args: { message: ORDER } } };
const JSON_BASELINES = { ...ORDERS, expect: { equals: ORDER }, first: ["--update"], flags: ["--snapshot"] };
const IN_WORKSPACE = { plain: "a workspace", top: { workspace: { files: { "a.txt": "one", "notes/b.txt": "two" } } } };
const LOGGING = { plain: "a log", step: { args: { message: "hello <<n>>", log: "saw <<n>>" } } };
const NOTIFYING = { plain: "a notification", step: { args: { message: "hello <<n>>", note: "saw <<n>>" } } };
const SECOND_CALL = { tool: "echo", args: { message: "bye <<n>>" }, expect: { equals: "bye <<n>>" } };

const ITEM = { type: "object", required: ["name"], properties: { name: { type: "string" } } };
const GET_ITEM = {
  parameters: [{ name: "id", in: "path", required: true, schema: { type: "integer" } }],
  responses: { 200: { description: "The item", content: { "application/json": { schema: ITEM } } } },
};
const SHOP = { openapi: "3.1.0", info: { title: "Shop", version: "1" }, paths: { "/items/{id}": { get: GET_ITEM } } };

function onApi(shop: object, path = ""): Variant {
  const args = [join(import.meta.dir, "wrapper-server.mjs"), `<<apis.shop.url>>${path}`];
  const routes = [{ request: `GET ${path}/items/*`, response: { json: { name: "hello <<n>>" } } }];
  const top = { apis: { shop }, server: { command: "node", args } };
  return { plain: "routes", rows: 2000, top, step: { args: { message: "<<n>>" }, routes } };
}

/** What features are compared with. */
const PLAIN_RUNS: Record<string, Variant> = {
  plain: {},
  "a JSON reply": { ...ORDERS, expect: { equals: ORDER } },
  "baselines of JSON": JSON_BASELINES,
  "a workspace": IN_WORKSPACE,
  "a log": LOGGING,
  "a notification": NOTIFYING,
  "two calls": { steps: (step) => [step, SECOND_CALL] },
  routes: onApi({}),
};

const VARIANTS: Record<string, Variant> = {
  contains: { expect: { contains: ["hello", "<<n>>"], not_contains: "bye <<n>>" } },
  matches: { expect: { matches: "^hel+o \\d+$" } },
  "matches with a cell": { expect: { matches: "^hel+o\\s<<n>>$" } },
  "matches with a cell, unanchored": { ...ORDERS, expect: { matches: '"name":\\s*"(Ada|Bo) <<n>>"' } },
  "matches with a cell, in either case": { expect: { matches: "(?i)^HELLO <<n | regex>>$" } },
  rule: { ...ORDERS, expect: { rule: "output.id == int(n) && size(output.tags) == 3" } },
  json: { ...ORDERS, expect: { json: { id: "<<n>>", buyer: { name: "Ada <<n>>" } } } },
  "unordered, tolerance": {
    ...ORDERS,
    step: { ...ORDERS.step, unordered: true, tolerance: 0.1 },
    expect: { json: { total: 7.2, tags: ["sent", "new", "paid"] } },
  },
  schema: { ...ORDERS, expect: { schema: { required: ["id"], properties: { buyer: ITEM } } } },
  "parse, grab": { ...ORDERS, step: { ...ORDERS.step, parse: "embedded", grab: "id" }, expect: { equals: "<<n>>" } },
  graceful: { expect: { graceful: true, is_error: false, max_duration: "1m" } },
  notifications: { ...NOTIFYING, expect: { equals: "<<says>>", notifications: [{ method: "notifications/message" }] } },
  stderr: { ...LOGGING, expect: { equals: "<<says>>", stderr: "saw <<n>>" } },
  changes: { ...IN_WORKSPACE, expect: { equals: "<<says>>", changes: [] } },
  file: { ...IN_WORKSPACE, steps: (step) => [step, { file: "a.txt", expect: { equals: "one" } }] },
  "named blocks": { plain: "two calls", steps: (step) => [{ name: "both", block: [step, SECOND_CALL] }] },
  together: { plain: "two calls", steps: (step) => [{ together: [step, SECOND_CALL] }] },
  requests: { ...onApi({}), expect: { equals: "<<says>>", requests: ["GET /items/<<n>>"] } },
  openapi: onApi({ openapi: write("shop.json", JSON.stringify(SHOP)) }),
  secrets: { top: { secrets: ["code"] }, step: { args: { message: "hello <<n>>", code: "<<code>>" } } },
  scenarios: { top: { scenario: "<<group>>" } },
  ".jsonl": { tables: (rows, name) => [write(`${name}.jsonl`, rows.map((row) => JSON.stringify(row)).join("\n"))] },
  ".json": { tables: (rows, name) => [write(`${name}.json`, JSON.stringify(rows, null, 2))] },
  ".xlsx": { tables: xlsx },
  "appended tables": {
    tables: (rows, name) =>
      [...Map.groupBy(rows, (_, index) => Math.floor(index / 500))].flatMap(([at, part]) => csv(part, `${name}-${at}`)),
  },
  ...Object.fromEntries(
    ["text", "junit", "json", "csv", "html", "markdown", "otlp"].map((format) => [
      `--report ${format}`,
      { flags: ["--report", `${format}=report.${format}`] },
    ]),
  ),
  "--update": { flags: ["--update"] },
  "--snapshot": { first: ["--update"], flags: ["--snapshot"] },
  "--snapshot of JSON": JSON_BASELINES,
  mask: { ...JSON_BASELINES, plain: "baselines of JSON", step: { ...ORDERS.step, mask: ["buyer.name"] } },
  "--rerun": { first: ["--report", "tap=earlier.tap"], flags: ["--rerun", "earlier.tap"] },
  "--fill": {
    tables: (rows, name) =>
      csv(
        rows.map((row) => ({ ...row, says: "" })),
        name,
      ),
    flags: ["--fill", "says"],
  },
  "--where": { flags: ["--where", "int(n) > 0"] },
  "--shard": { flags: ["--shard", "1/1"] },
  "--coverage": { top: { coverage: { no_bad_args: { echo: "it takes anything" } } }, flags: ["--coverage"] },
  "--strict": { flags: ["--strict"] },
  "--artifacts": { flags: ["--artifacts", "artifacts"] },
  "--against": { flags: ["--against", SERVER.join(" ")] },
};

function jobOf(refrain: string, title: string, variant: Variant): Job {
  const { rows = 10_000, expect = { equals: "<<says>>" }, tables = csv, flags = [], first } = variant;
  const name = `features/${title.replace(/\W+/g, "_")}`;
  const step = { tool: "echo", args: { message: "hello <<n>>" }, expect, ...variant.step };
  const plan = { server, ...variant.top, rondo: variant.steps?.(step) ?? [step] };
  const rondo = write(`${name.replace("/", "-")}.rondo.yaml`, JSON.stringify(plan));
  const cells = Array.from({ length: rows }, (_, index) => cellsOf(index + 1));
  const command = [refrain, rondo, ...tables(cells, name).flatMap((table) => ["--data", table]), "--output", "tap"];
  const forget = (): void => rmSync(join(WORK, `${rondo}.snap`), { force: true });
  forget();
  if (first) costOf({ command: [...command, ...first] });
  return { command: [...command, ...flags], prepare: first ? undefined : () => [forget(), tables(cells, name)] };
}

/** Each feature beside its plain run. Words after `features` on the command line choose those whose names hold one. */
export function features(refrain: string): void {
  const words = process.argv.includes("features") ? process.argv.slice(process.argv.indexOf("features") + 1) : [];
  const chosen = Object.entries(VARIANTS).filter(([name]) => !words[0] || words.some((word) => name.includes(word)));
  console.log(`\n${"Features, beside a plain run".padEnd(38)}time   CPU`);
  for (const [plain, all] of Map.groupBy(chosen, ([, variant]) => variant.plain ?? "plain")) {
    const base = jobOf(refrain, plain, PLAIN_RUNS[plain] as Variant);
    // The machine's speed drifts, so the plain run is never far away.
    for (const some of Map.groupBy(all, (_, index) => Math.floor(index / 6)).values()) {
      const jobs = some.map(([name, variant]) => jobOf(refrain, name, variant));
      const [usual, ...costs] = costsInTurn([base, ...jobs], 3) as [Cost, ...Cost[]];
      for (const [index, { time, cpu }] of costs.entries()) {
        const ratios = `${(time / usual.time).toFixed(2)}   ${(cpu / usual.cpu).toFixed(2)}`;
        console.log(`  ${some[index]?.[0].padEnd(36)}${ratios}   ${plain}: ${formatDuration(usual.time)}`);
      }
    }
  }
}

export async function baselines(refrain: string): Promise<void> {
  const { command } = jobOf(refrain, "baselines", {
    ...ORDERS,
    expect: { contains: "Ada" },
    rows: 100_000,
    flags: ["--jobs", "16"],
  });
  console.log("\n100,000 baselines, --jobs 16");
  for (const [name, flag] of Object.entries({ written: "--update", compared: "--snapshot", kept: "--update" })) {
    const { ms, megabytes } = await peakOf({ command: [...command, flag] });
    console.log(`  ${name.padEnd(36)}${megabytes.toFixed(0)} MB in ${formatDuration(ms)}`);
  }
}

export function description(refrain: string): void {
  const openapi = installed("github", "@octokit/openapi@24.0.0", "@octokit/openapi/generated/api.github.com.json");
  // With this in front, the wrapper's path is that of a gist's revision.
  const job = (name: string, api: object): Job => jobOf(refrain, name, { ...onApi(api, "/gists"), rows: 1 });
  const [bare, described] = costsInTurn([job("bare", {}), job("github", { openapi })], 11) as [Cost, Cost];
  const added = (clock: keyof Cost): string => `${(described[clock] - bare[clock]).toFixed(0)} ms`;
  console.log(`\nGitHub's description, in a run of 1 row\n  adds ${added("time")}, and ${added("cpu")} of CPU`);
}
