import { commaList, type Flag } from "../../base/command-line.ts";
import type { Feature } from "../feature.ts";
import { REPEAT } from "../repeat/repeat.ts";

const COLUMNS = { value: "a,b", repeats: true, judges: true, rewrites: true, task: "rows" } as const;

export const FILL: Flag = {
  name: "fill",
  ...COLUMNS,
  help: "Writes the blank cells of these columns from the answers",
};
export const REFILL: Flag = { name: "refill", ...COLUMNS, help: "Also replaces their cells whose check fails" };

export const fill: Feature = {
  flags: [FILL, REFILL],
  async hooks({ line, run }) {
    if (!line.has(FILL) && !line.has(REFILL)) return undefined;
    const { filling } = await import("./filling.ts");
    const replaced = commaList(line, REFILL);
    return filling({ names: [...commaList(line, FILL), ...replaced], replaced, repeats: line.has(REPEAT) }, run);
  },
};
