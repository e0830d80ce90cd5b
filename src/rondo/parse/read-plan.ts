import { basename } from "node:path";
import type { Json } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { ProblemError } from "../../base/problem.ts";
import { besideFile } from "../../base/system/files/inputs.ts";
import { resolveLinks } from "../../base/system/files/links.ts";
import { grouped } from "../../base/words.ts";
import { type MapNode, mistake, type Node, placeOf, type ScalarNode, spellingOf } from "../../language/yaml/node.ts";
import { oneSpelling } from "../../language/yaml/readers.ts";
import { readSource, type Source } from "../../language/yaml/source.ts";
import { readTree } from "../../language/yaml/tree.ts";
import type { MotifStep, Plan, Step } from "../plan.ts";
import { withBases } from "./read-bases.ts";
import { readSteps } from "./read-steps.ts";
import { rondoRecord, STEP_LISTS } from "./rondo-fields.ts";

type Motif = Pick<MotifStep, "keys" | "steps">;
type FilledRondo = ReturnType<typeof rondoRecord.read>;

/** A file that is being read, with how deep the motifs below it go and how many steps they come to. */
interface OpenFile {
  readonly file: string;
  depth: number;
  size: number;
}

const NO_STEPS_HINT = "list them under rondo; a base file is not played, so do not name it *.rondo.yaml";
const NOT_PLAYED = ["extends", "borrows", "data", "matrix", "name", "description", "case"];
const IDLE_IN_MOTIFS = [
  "extends",
  "borrows",
  "data",
  "matrix",
  "case",
  "xfail",
  "scenario",
  "before",
  "after",
  "secrets",
  "workspace",
  "services",
  "apis",
  "isolate",
  "coverage",
  "fuzz",
  "hosts",
  "check",
  "defaults",
  "strict",
];

/** A file that is a plain list is just the steps. */
function asRondoMap(root: Node): MapNode | Node {
  if (root.kind === "scalar" && root.absent)
    throw new ProblemError({ message: "the rondo is empty", place: { file: root.source.file } });
  if (root.kind !== "list") return root;
  const key: ScalarNode = { ...root, kind: "scalar", text: "rondo", value: "rondo" };
  return { ...root, kind: "map", entries: new Map([["rondo", { key, value: root }]]) };
}

function keysOf({ values: { keys = new Map(), params = [] } }: FilledRondo): Motif["keys"] {
  const defaults = params.flatMap(({ values }) =>
    values.name && values.default ? [[values.name, values.default] as const] : [],
  );
  return new Map([...defaults, ...keys]);
}

function playedPart(root: MapNode): Json {
  const entries = [...root.entries].filter(([key]) => !NOT_PLAYED.includes(key));
  return spellingOf({ ...root, entries: new Map(entries) });
}

/** Reads a rondo and the motifs below it, each file once. */
class Loader {
  readonly sources: Source[] = [];
  readonly roots: MapNode[] = [];
  readonly #motifs = new Map<string, Motif & { readonly depth: number; readonly size: number }>();
  readonly #open: OpenFile[] = [];

  read<T>(source: Source, build: (filled: FilledRondo, motif: Motif) => T): { built: T; depth: number; size: number } {
    const own = asRondoMap(readTree(source));
    const isRondo = this.#open.length === 0 && own.kind === "map";
    const { merged, bases } = isRondo ? withBases(own) : { merged: own, bases: [] };
    const filled = rondoRecord.read(merged, "a rondo");
    const nodes = oneSpelling(filled, STEP_LISTS) ?? [];
    if (nodes.length === 0) throw mistake(filled.node, "the rondo has no steps", NO_STEPS_HINT);
    const frame = { file: source.file, depth: 0, size: 0 };
    this.sources.push(source, ...bases);
    this.roots.push(filled.node);
    this.#open.push(frame);
    const built = build(filled, { keys: keysOf(filled), steps: this.steps(nodes) });
    this.#open.pop();
    return { built, depth: frame.depth, size: frame.size + nodes.length };
  }

  steps(nodes: readonly Node[] = []): Step[] {
    return readSteps(nodes, (path, node) => this.#motif(besideFile(node.source.file, path), node));
  }

  /** `<<rondo_dir>>` means in a motif what it means in the file that plays it. */
  #motif(file: string, namedBy: Node): Motif {
    const place = placeOf(namedBy);
    const { secretNames, rondoDir } = namedBy.source;
    const tooDeep = new ProblemError({
      message: `motifs are nested deeper than the limit of ${LIMITS.motifDepth}`,
      place,
    });
    const { keys, steps, depth, size } = this.#motifs.getOrInsertComputed(JSON.stringify([file, rondoDir]), () => {
      const source = readSource(file, { namedAt: place, secretNames, rondoDir });
      const again = this.#open.findIndex((frame) => resolveLinks(frame.file) === resolveLinks(file));
      const cycle = [...this.#open.slice(again).map((frame) => frame.file), file].join(" → ");
      if (again >= 0) throw new ProblemError({ message: `the motifs form a cycle: ${cycle}`, place });
      if (this.#open.length > LIMITS.motifDepth) throw tooDeep;
      const { built, ...extent } = this.read(source, ({ node, blame }, motif) => {
        const idle = IDLE_IN_MOTIFS.find((key) => node.entries.has(key));
        if (idle) throw blame(idle, `${idle} has no effect in a motif`, "move it to the rondo that plays the motif");
        return motif;
      });
      return { ...built, ...extent };
    });
    if (this.#open.length + depth > LIMITS.motifDepth) throw tooDeep;
    const caller = this.#open.at(-1) as OpenFile;
    caller.depth = Math.max(caller.depth, depth + 1);
    caller.size += size;
    if (caller.size > LIMITS.motifSteps)
      throw new ProblemError({
        message: `motifs expand the rondo past the limit of ${grouped(LIMITS.motifSteps)} steps`,
        place,
      });
    return { keys, steps };
  }
}

/** Throws a ProblemError for the first mistake in the rondo or its motifs. */
export function readPlan(file: string): Plan {
  const loader = new Loader();
  return loader.read(readSource(file), ({ values, blame }, { keys, steps }): Plan => {
    const { server, servers, data, workspace, coverage, scenario, isolate } = values;
    if (server && servers) throw blame("server", "server has no effect beside servers", "move it into servers");
    if (isolate === "scenario" && !scenario)
      throw blame("isolate", "isolate: scenario needs the key scenario", "add scenario, or write isolate: row");
    if (isolate === "row" && scenario)
      throw blame("isolate", "isolate: row would wipe a scenario's state after each row", "write isolate: scenario");
    if (isolate === "files" && !workspace)
      throw blame("isolate", "isolate: files needs a workspace to put back", "add workspace, or write isolate: job");
    if (isolate === "files" && values.services?.size)
      throw blame(
        "isolate",
        "isolate: files would destroy the open files of the services",
        `write isolate: ${scenario ? "scenario" : "row"}, which starts them anew`,
      );
    return {
      file,
      keys,
      steps,
      workspace,
      services: values.services ?? new Map(),
      apis: values.apis ?? new Map(),
      coverage,
      fuzz: values.fuzz,
      hosts: values.hosts,
      ruleWaivers: values.check,
      borrows: values.borrows !== undefined,
      sources: loader.sources,
      spelling: () => loader.roots.map(playedPart),
      name: values.name ?? basename(file).replace(/(\.rondo)?\.(ya?ml|json)$/i, ""),
      signature: {
        description: values.description,
        params: values.params?.map(({ node }) => node) ?? [],
        returns: values.return,
      },
      servers: servers ?? new Map(server && [["default", server]]),
      data: data && "files" in data ? { ...data, files: data.files.map((path) => besideFile(file, path)) } : data,
      matrix: values.matrix ?? [],
      defaults: values.defaults,
      label: values.case,
      before: loader.steps(values.before),
      after: loader.steps(values.after),
      secrets: values.secrets ?? [],
      strict: values.strict ?? false,
      isolate: isolate ?? "none",
      scenario,
      xfail: values.xfail,
    };
  }).built;
}

/** Stands in for a rondo where there is only a server, which goes by this name. */
export function emptyPlan(name: string): Plan {
  const none = {
    keys: new Map(),
    servers: new Map(),
    services: new Map(),
    apis: new Map(),
    steps: [],
    before: [],
    after: [],
  };
  return {
    ...none,
    file: name,
    name,
    sources: [],
    secrets: [],
    spelling: () => [],
    isolate: "none",
    matrix: [],
    signature: { params: [] },
    strict: false,
  };
}
