// What `play` adds to the fake APIs: `--record-apis`, and the warning of an origin that saw no request.

import type { ApiWatcher } from "../../apis/fake-api.ts";
import type { Api } from "../../apis/routes.ts";
import { addNew } from "../../base/collections.ts";
import type { Flag } from "../../base/command-line.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { scopeOf } from "../../rondo/rondo.ts";
import type { Selection } from "../../rondo/scan.ts";
import { isFiltered } from "../../rondo/select.ts";
import type { Run } from "../../run/context.ts";
import type { Feature } from "../feature.ts";
import { shardIn } from "../shards/shards.ts";

export const RECORD_APIS: Flag = {
  name: "record-apis",
  rewrites: true,
  task: "server",
  help: "Passes what no route matches on to the real APIs, and writes their recordings",
};

function apisOf(rondo: Rondo): Api[] {
  return [...rondo.plan.apis].map(([name, plan]) => ({ name, plan, scope: scopeOf(rondo) }));
}

function warnOfIdleOrigins(selections: readonly Selection[], used: ReadonlySet<string>, { notify }: Run): void {
  const warned = new Set(used);
  for (const { plan, scope } of selections.flatMap(({ rondo }) => apisOf(rondo))) {
    const origin = plan.origin?.resolve(scope);
    if (origin === undefined || !addNew(warned, origin)) continue;
    notify("warning", {
      message: `no request came for ${origin}, so the server may have ignored the proxy and reached the real host`,
      place: plan.origin?.template.place,
      hint: "give it <<apis.NAME.url>> where it has a setting for that, or remove the origin",
    });
  }
}

export const fakeApis: Feature = {
  flags: [RECORD_APIS],
  async hooks({ line, options, run }) {
    const recorder = line.has(RECORD_APIS) ? new (await import("./recorder.ts")).Recorder(run) : undefined;
    const used = new Set<string>();
    const apiWatcher: ApiWatcher = { noteOrigin: (origin) => used.add(origin), pass: recorder?.pass };
    let [isWhole, hasSkipped] = [false, false];
    // With other values, a run asks for other entries than those that it would drop.
    const hasOwnValues = Boolean(options.overrides?.size || options.vars?.length || options.matrix?.length);
    return {
      aroundRun:
        recorder && ((own, play) => play(own).then(() => recorder.save(isWhole && !hasOwnValues && !hasSkipped))),
      afterStep:
        recorder &&
        (({ result, played }) => {
          hasSkipped ||= result.status === "skipped";
          if (played?.performed.traffic) recorder.notePlayed(played.performed.traffic);
          return undefined;
        }),
      async scan(rondo) {
        for (const api of apisOf(rondo).filter(({ plan }) => plan.recording)) {
          if (recorder) recorder.add(rondo, api);
          else await (await import("../../apis/recording.ts")).recordingOf(api, run.secrets);
        }
        return undefined;
      },
      async aroundSuites(suites, play) {
        recorder?.refuseIdle();
        await play(suites);
        const hasAllRows = !isFiltered(options) && suites.selections.every(({ spared }) => spared === 0);
        isWhole = hasAllRows && !options.dryRun && !shardIn(line) && !(options.bail && run.hasFailed());
        if (isWhole) warnOfIdleOrigins(suites.selections, used, run);
      },
      aroundSuite: (suite, play) => play(suite.selection.rondo.plan.apis.size > 0 ? { ...suite, apiWatcher } : suite),
    };
  },
};
