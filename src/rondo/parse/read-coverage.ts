import { type Entry, type MapNode, mistake, placeOf } from "../../language/yaml/node.ts";
import {
  choice,
  described,
  mapOf,
  mapped,
  oneOrMany,
  placedName,
  type Reader,
  record,
  scalarOrNothing,
} from "../../language/yaml/readers.ts";
import type { ChosenServers, CoveragePlan, FuzzPlan, WaiverKind } from "../plan.ts";

export function waivers(kind: WaiverKind): Reader<CoveragePlan["waivers"]> {
  return mapped(mapOf(scalarOrNothing), (reasons, node) =>
    [...reasons].map(([tool, reason]) => {
      const { key } = (node as MapNode).entries.get(tool) as Entry;
      if (typeof reason.value === "string" && reason.text.trim() !== "")
        return { kind, tool, reason: reason.text, place: placeOf(key) };
      throw mistake(key, `the waiver for ${tool} needs a reason`, "say why, so that the next reader can judge it");
    }),
  );
}

const servers: Reader<ChosenServers> = described(
  "The servers to examine; all unless given.",
  mapped(oneOrMany(placedName), (names, node) => {
    if (names.length === 0) throw mistake(node, "servers is an empty list, so nothing would be examined");
    return names;
  }),
);

export const coveragePlan: Reader<CoveragePlan> = mapped(
  record("coverage", {
    servers,
    include: described("What is gated besides the tools.", oneOrMany(choice(["prompts", "resources"] as const))),
    probe: described("Which tools may be sent bad arguments.", choice(["read-only", "all", "none"] as const)),
    skip: described("Tools, prompts or resources that need no test, each with the reason.", waivers("skip")),
    error_only: described("Tools that need no successful call, each with the reason.", waivers("error_only")),
    no_bad_args: described("Tools that need not refuse bad arguments, each with the reason.", waivers("no_bad_args")),
  }),
  ({ values: { probe = "read-only", include = [], servers, ...kinds }, node }) => ({
    file: placeOf(node).file,
    servers,
    probe,
    include,
    waivers: Object.values(kinds).flat(),
  }),
);

export const fuzz: Reader<FuzzPlan> = mapped(
  record("fuzz", {
    servers,
    skip: described("Tools that are not fuzzed, each with the reason.", waivers("skip")),
    keep: described("Arguments that are held at their starting values.", oneOrMany(placedName)),
  }),
  ({ values: { skip = [], keep = [], servers } }) => ({ skip, keep, servers }),
);
