import type { Status } from "../../../model/status.ts";
import { type Axis, valueOn } from "./axes.ts";
import { element, grouped } from "./dom.ts";
import { termFor } from "./query.ts";
import type { Case, ShownRun } from "./run.ts";

export interface Crossing {
  readonly rows: readonly Case[];
  readonly down: Axis;
  readonly across: Axis | undefined;
}

/** The button's `value` is the filter that lists its rows. Every row counts toward its total, a skipped one too. */
function cellButton(members: readonly Case[], filter: string, { marks }: ShownRun): HTMLButtonElement {
  const counts: Record<Status, number> = { passed: 0, failed: 0, errored: 0, skipped: 0 };
  for (const { status } of members) counts[status]++;
  const failures = counts.failed + counts.errored;
  const status = failures > 0 ? "failed" : counts.passed > 0 ? "passed" : "skipped";
  const count = failures || counts[status];
  const isWhole = count === members.length;
  const present = (Object.keys(counts) as Status[]).filter((one) => counts[one] > 0);
  const label = `${filter}: ${present.map((one) => `${grouped(counts[one])} ${one}`).join(", ")}`;
  const button = element(
    "button",
    { type: "button", className: isWhole ? `${status} whole` : status, value: filter, title: label, ariaLabel: label },
    `${marks[status]} ${grouped(count)}${isWhole ? "" : ` of ${grouped(members.length)}`}`,
    ...(counts.skipped > 0 ? [element("small", {}, isWhole ? "skipped" : `${grouped(counts.skipped)} skipped`)] : []),
  );
  button.style.setProperty("--share", String(failures / members.length));
  return button;
}

function heading(scope: string, value: string): Node {
  return element("th", { scope, title: value }, value === "" ? "(empty)" : value);
}

/** The head and the body of the grid. */
export function gridParts({ rows, down, across }: Crossing, run: ShownRun): Node[] {
  const lines = Map.groupBy(rows, (one) => valueOn(one, down));
  const heads = across?.values ?? ["all rows"];
  const line = (value: string, y: number): Node => {
    const cells = Map.groupBy(lines.get(value) ?? [], (one) => (across ? valueOn(one, across) : heads[0]));
    const cell = (head: string, x: number): Node => {
      const members = cells.get(head);
      if (!members) return element("td", {});
      const filter = [termFor(down.name, value), ...(across ? [termFor(across.name, head)] : [])].join(" ");
      return element("td", {}, Object.assign(cellButton(members, filter, run), { id: `cell-${y}-${x}`, tabIndex: -1 }));
    };
    return element("tr", {}, heading("row", value), ...heads.map(cell));
  };
  const top = element("tr", {}, element("td", {}), ...heads.map((head) => heading("col", head)));
  return [element("thead", {}, top), element("tbody", {}, ...down.values.map(line))];
}
