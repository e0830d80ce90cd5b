import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { addNew } from "../../base/collections.ts";
import type { Flag } from "../../base/command-line.ts";
import { asFatal, badInput } from "../../base/fatal.ts";
import { lazy } from "../../base/lazy.ts";
import type { Problem } from "../../base/problem.ts";
import { filesAt } from "../../base/system/files/glob.ts";
import { stepsOf } from "../../rondo/analysis/walk.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { isFiltered, type RondoOptions } from "../../rondo/select.ts";
import type { SuiteContext } from "../../run/hooks.ts";
import type { Feature } from "../feature.ts";
import { shardIn } from "../shards/shards.ts";
import type { Baselines } from "./baselines.ts";
import type { MaskUse } from "./masks.ts";

export const SNAPSHOT: Flag = {
  name: "snapshot",
  judges: true,
  task: "gates",
  help: "Demands a baseline for every call",
};
export const NO_SNAPSHOT: Flag = { name: "no-snapshot", judges: true, task: "gates", help: "Compares no baseline" };
export const UPDATE: Flag = { name: "update", rewrites: true, task: "gates", help: "Writes baselines" };
export const PRUNE: Flag = {
  name: "prune",
  rewrites: true,
  task: "gates",
  help: "With --update, drops the baselines that were not used",
};

const tokenRequests = (): Promise<typeof import("./token-requests.ts")> => import("./token-requests.ts");

function hasBaselines({ plan }: Rondo): boolean {
  return (
    stepsOf(plan).some((step) => step.kind === "action" && step.snapshot.baseline) || existsSync(`${plan.file}.snap`)
  );
}

/** With other rows or labels than its own, all that a rondo's own rows have stored would count as unused. */
function refuseOtherRows({ plan, layers }: Rondo, { data = [], matrix = [], sheets = [] }: RondoOptions): void {
  const own = plan.data;
  const { files = [], sheets: ownSheets = [] } = own && "files" in own ? own : {};
  const differs = (given: readonly string[], usual: readonly string[]): boolean =>
    given.length > 0 && new Set(given).symmetricDifference(new Set(usual)).size > 0;
  const paths = (globs: readonly string[]): string[] => globs.flatMap(filesAt).map((file) => resolve(file));
  const flag =
    (matrix.length > 0 && (own || plan.matrix.length > 0) && "--matrix") ||
    (own && differs(paths(data), paths(files)) && "--data") ||
    (files.length > 0 && differs(sheets, ownSheets) && "--sheet") ||
    (plan.label?.placeholders.some(({ name }) => layers.overrides.has(name)) && "-e or --vars");
  if (!flag) return;
  throw badInput({
    message: `--prune cannot be used where ${flag} changes the cases of ${plan.file}`,
    hint: "it would drop the baselines of those that it leaves out",
  });
}

/** What the `.snap` file calls a table that the command line gives. Empty for the rondo's own rows. */
function tableName({ tableFiles, plan, layers }: Rondo, { data = [], matrix = [], sheets = [] }: RondoOptions): string {
  const labels = (plan.label?.placeholders ?? []).map(({ name }) => name).filter((name) => layers.overrides.has(name));
  // Their values may be secrets.
  const axes = matrix.map((axis) => axis.split("=")[0]);
  const files = data.length > 0 ? tableFiles.map(({ file }) => basename(file)) : [];
  return [...new Set([...files, ...sheets, ...axes, ...labels])].join(", ");
}

/** A base file or a motif may hold a mask for the sake of another rondo. */
function sharedFiles(rondos: Iterable<Rondo>): Set<string> {
  const files = [...rondos].flatMap(({ plan }) => [...new Set(plan.sources.map(({ file }) => resolve(file)))]);
  const seen = new Set<string>();
  return new Set(files.filter((file) => !addNew(seen, file)));
}

/** Only all of a rondo's rows and steps can tell that a mask never matches. So a shard leaves that to the merge. */
function warnOfIdleMasks({ warnings, refuted }: MaskUse, suite: SuiteContext, shared: ReadonlySet<string>): void {
  const { rondo, spared } = suite.selection;
  const isOwn = ({ place }: Problem): boolean => !shared.has(resolve(place?.file ?? ""));
  const own = { warnings: warnings.filter(isOwn), refuted: refuted.filter(isOwn) };
  if (spared === 0) for (const warning of own.warnings) suite.notify("warning", warning);
  else if (own.warnings.length + own.refuted.length > 0)
    suite.emit({ type: "tentative", ...own, isStrict: rondo.plan.strict });
}

export const snapshots: Feature = {
  flags: [SNAPSHOT, NO_SNAPSHOT, UPDATE, PRUNE],
  hooks({ line, options, run }) {
    if (line.has(NO_SNAPSHOT)) return undefined;
    const mode = line.has(UPDATE) ? "update" : line.has(SNAPSHOT) ? "required" : "stored";
    const hasOwnRows = !options.data?.length && !options.matrix?.length;
    const all = new Map<Rondo, Baselines>();
    const sentTokenRequests = new Map<Baselines, ReadonlySet<string>>();
    const shared = lazy(() => sharedFiles(all.keys()));
    /** Set once the rondos are being played. Only a whole run can tell which baselines are unused. */
    let isWhole: boolean | undefined;

    async function save(): Promise<void> {
      const isComplete = isWhole === true && run.isPassing();
      // Other tables may share the file.
      const hasSeenAll = isComplete && (line.has(PRUNE) || !(options.data?.length || options.matrix?.length));
      for (const [{ store }, sent] of sentTokenRequests)
        (await tokenRequests()).updateTokenRequests(sent, store, { hasPassed: run.isPassing(), hasSeenAll });
      // A file that cannot be written must not cost the other rondos their baselines.
      for (const baselines of all.values())
        await baselines
          .save({ isComplete, prunes: line.has(PRUNE) }, run.notify)
          .catch((error) => run.abort(asFatal(error)));
      if (line.has(PRUNE) && !isComplete)
        run.notify("warning", { message: "nothing was pruned, because the run did not pass" });
    }

    return {
      async aroundRun(own, play) {
        await play(own);
        if (mode === "update" && isWhole !== undefined) await save();
      },
      async scan(rondo) {
        if (line.has(PRUNE)) refuseOtherRows(rondo, options);
        if (mode === "stored" && (options.dryRun || !hasBaselines(rondo))) return undefined;
        const table = tableName(rondo, options);
        const baselines = new (await import("./baselines.ts")).Baselines(rondo, mode, run.secrets, table);
        all.set(rondo, baselines);
        return baselines.scanner();
      },
      aroundSuites(suites, play) {
        isWhole = !isFiltered(options) && suites.selections.every(({ spared }) => spared === 0);
        return play(suites);
      },
      async aroundSuite(suite, play) {
        const { rondo, spared } = suite.selection;
        const baselines = all.get(rondo);
        if (!baselines) return play(suite);
        if (mode === "stored" && baselines.store.isOfOtherRows)
          suite.notify("note", { message: `no row is compared, since ${baselines.store.file} has only other rows` });
        const tokens = rondo.plan.apis.size > 0 ? [new (await tokenRequests()).TokenRequests(mode === "update")] : [];
        await play({ ...suite, hooks: [...suite.hooks, baselines, ...tokens] });
        // A server that an earlier rondo has used may have its token already.
        const hasSeenAll = isWhole === true && hasOwnRows && !options.reuseServer && !run.hasFailed();
        for (const sent of tokens.map((each) => each.of(rondo))) {
          if (mode === "update") sentTokenRequests.set(baselines, sent);
          else (await tokenRequests()).compareTokenRequests(sent, baselines.store, suite, hasSeenAll);
        }
        const isPartial = isFiltered(options) || (options.bail && run.hasFailed()) || (spared > 0 && !shardIn(line));
        if (!isPartial) warnOfIdleMasks(baselines.maskUse, suite, shared());
      },
    };
  },
};
