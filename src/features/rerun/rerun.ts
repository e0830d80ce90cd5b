import { type Flag, flagWords } from "../../base/command-line.ts";
import type { Row } from "../../base/row.ts";
import type { Feature } from "../feature.ts";
import { REPEAT } from "../repeat/repeat.ts";
import { UPDATE } from "../snapshots/snapshots.ts";
import { Digests } from "./digests.ts";

export const RERUN: Flag = {
  name: "rerun",
  value: "FILE.tap",
  repeats: true,
  task: "choice",
  help: "Carries over the rows that this report shows as passed, and plays the rest",
};

/** Every run writes the digests into its report, so that a later one can tell what has stayed the same. */
export const rerun: Feature = {
  flags: [RERUN],
  async hooks(setup) {
    const { line, run } = setup;
    const files = line.values(RERUN);
    const judging = line.flags.filter((flag) => (flag.judges && flag !== REPEAT) || flag === UPDATE);
    const digests = new Digests(flagWords(line, judging), run.secrets);
    for (const file of files) run.inputs.addEarlierTap(file);
    const sparing = files.length > 0 ? (await import("./sparing.ts")).sparing(files, digests, setup) : {};
    return {
      ...sparing,
      async scan(rondo) {
        const own = await sparing.scan?.(rondo);
        const end = (): unknown => {
          rondo.suite.digest = digests.ofSteps(rondo);
          return own?.end?.();
        };
        return { ...own, end };
      },
      aroundSuite(plain, play) {
        const suite = { ...plain, digestOf: (row: Row) => digests.ofRow(plain.selection.rondo, row) };
        return sparing.aroundSuite?.(suite, play) ?? play(suite);
      },
    };
  },
};
