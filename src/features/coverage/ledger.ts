import { dirname, normalize, resolve } from "node:path";
import type { Template } from "../../language/template/template.ts";
import type { OfferedList } from "../../mcp/offered.ts";
import type { McpRequest, Tool } from "../../mcp/session.ts";
import type { CoveragePlan, ServerPlan } from "../../rondo/plan.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { serversChosenBy } from "../../rondo/servers.ts";

/** What the run has shown about one tool. */
export interface ToolProof {
  calls: number;
  asserted: boolean;
  /** A step that expected a result has failed. */
  failed?: boolean;
  /** A step that expected an error has failed. */
  errorFailed?: boolean;
  /** A step expected an error, and checked its message or code. */
  errorChecked: boolean;
  /** The probes so far: a failed one if there is any, else the first. */
  probe?: { readonly change: string; readonly flaw?: string; readonly stderr?: string };
  /** Why no probe was sent. */
  unprobed?: string;
}

export type ReadProof = Pick<ToolProof, "asserted" | "failed">;

const INCLUDED = { prompts: ["prompts"], resources: ["resources", "resourceTemplates"] } as const;

export type Waiver = CoveragePlan["waivers"][number];

/** One server, across all the rondos that name it. */
export class Ledger {
  /** Undefined until the server has been asked. */
  tools?: Map<string, Tool>;
  readonly waivers: Waiver[] = [];
  /** The lists that are gated besides the tools, each with the names that the server has given in it. */
  readonly included = new Map<OfferedList, Set<string>>();
  /** For each prompt and URI that was asked for, what its steps showed. */
  readonly read = { prompts: new Map<string, ReadProof>(), resources: new Map<string, ReadProof>() };
  readonly #proof = new Map<string, ToolProof>();

  constructor(
    /** Its name in the reports. */
    public name: string,
    /** The first rondo that names it. */
    readonly rondo: Rondo,
  ) {}

  proofOf(tool: string): ToolProof {
    return this.#proof.getOrInsertComputed(tool, () => ({ calls: 0, asserted: false, errorChecked: false }));
  }

  noteRead({ method, params }: McpRequest, shown: ReadProof): void {
    const list = method === "prompts/get" ? "prompts" : method === "resources/read" ? "resources" : undefined;
    if (!list || !this.included.has(list)) return;
    const name = String(list === "prompts" ? params.name : params.uri);
    const proof = this.read[list].getOrInsert(name, { asserted: false });
    proof.asserted ||= shown.asserted;
    proof.failed ||= shown.failed;
  }

  /** Takes on a rondo's `coverage`. */
  adopt({ waivers, include }: CoveragePlan): void {
    this.waivers.push(...waivers);
    for (const list of include.flatMap((kind) => INCLUDED[kind])) this.included.getOrInsert(list, new Set());
  }

  waiver(kind: Waiver["kind"], tool: string): Waiver | undefined {
    return this.waivers.find((waiver) => waiver.kind === kind && waiver.tool === tool);
  }
}

/** Before expansion, except that one text under two rondos' folders is two programs. */
function identityOf({ command, args, cwd, url }: ServerPlan, { plan }: Rondo): string {
  const spelled = ({ source, placeholders, rondoDir: folder = resolve(dirname(plan.file)) }: Template): string => {
    const own = placeholders.filter(({ name }) => name === "rondo_dir");
    return own.length === 0
      ? source
      : normalize(own.reduce((text, { written }) => text.replace(written, () => folder), source));
  };
  const fixedFolder = cwd?.placeholders.every(({ name }) => name === "rondo_dir") ? resolve(spelled(cwd)) : resolve();
  return JSON.stringify(command ? [fixedFolder, ...[command, ...args].map(spelled)] : url?.source);
}

/** Each rondo's servers by name. Those with the same command or URL, before expansion, share a ledger. */
export function openLedgers(rondos: readonly Rondo[]): Map<Rondo, Map<string, Ledger>> {
  const byIdentity = new Map<string, Ledger>();
  const ledgers = new Map(
    rondos.map((rondo) => {
      const named = [...serversChosenBy(rondo.plan.coverage, rondo.servers)].map(
        ([name, plan]) =>
          [name, byIdentity.getOrInsertComputed(identityOf(plan, rondo), () => new Ledger(name, rondo))] as const,
      );
      return [rondo, new Map(named)];
    }),
  );
  const all = [...byIdentity.values()];
  const namesakes = [...Map.groupBy(all, ({ name }) => name).values()].filter((group) => group.length > 1);
  for (const group of namesakes) {
    const suitesDiffer = new Set(group.map(({ rondo }) => rondo.suite.name)).size === group.length;
    for (const ledger of group) ledger.name = `${ledger.rondo.suite[suitesDiffer ? "name" : "file"]}:${ledger.name}`;
  }
  for (const [{ plan }, own] of ledgers)
    for (const ledger of new Set(own.values())) if (plan.coverage) ledger.adopt(plan.coverage);
  return ledgers;
}
