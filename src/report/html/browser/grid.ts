import type { PageSuite } from "../data.ts";
import type { PageAddress } from "./address.ts";
import { type Axis, axesOf, fitsAcross, partnerOf } from "./axes.ts";
import { byId } from "./dom.ts";
import { setTabStop, steerByKeys } from "./grid-keys.ts";
import { type Crossing, gridParts } from "./grid-table.ts";
import { type Case, isFailure, type ShownRun } from "./run.ts";
import { type View, WHOLE_LIST } from "./view.ts";

/** A suite that has columns to make a grid of. */
interface GridSuite {
  readonly suite: PageSuite;
  readonly rows: readonly Case[];
  readonly axes: readonly Axis[];
  readonly failures: number;
}

/** The suite with the most failures first. */
function gridSuites({ cases }: ShownRun): GridSuite[] {
  const bySuite = Map.groupBy(
    cases.filter(({ values }) => values),
    ({ suite }) => suite,
  );
  return [...bySuite]
    .map(([suite, rows]) => ({ suite, rows, axes: axesOf(suite, rows), failures: rows.filter(isFailure).length }))
    .filter(({ axes }) => axes.length > 0)
    .sort((a, b) => b.failures - a.failures);
}

/** A name that the suite has no axis of gets the default. An empty `across` asks for none. */
function crossingOf({ rows, axes }: GridSuite, view: View): Crossing {
  const down = axes.find(({ name }) => name === view.down) ?? (axes[0] as Axis);
  const asked = axes.find((axis) => axis.name === view.across && axis !== down && fitsAcross(axis));
  return { rows, down, across: view.across === "" ? undefined : (asked ?? partnerOf(down, axes, rows)) };
}

/** Results by the values of one or two columns. */
export class ResultGrid {
  readonly #table = byId<HTMLTableElement>("cells");
  readonly #suite = byId<HTMLSelectElement>("grid-suite");
  readonly #down = byId<HTMLSelectElement>("down");
  readonly #across = byId<HTMLSelectElement>("across");
  readonly #suites: readonly GridSuite[];
  /** The suite that is shown first. There is none where a green grid would stand over failures in other rondos. */
  readonly #default: GridSuite | undefined;
  #drawnFor?: string;

  /** `list` takes the reader to a view of the list. */
  constructor(
    private readonly run: ShownRun,
    address: PageAddress,
    list: (change: View) => void,
  ) {
    this.#suites = gridSuites(run);
    const [first] = this.#suites;
    this.#default = first?.failures || run.suites.length < 2 || !run.cases.some(isFailure) ? first : undefined;
    this.#suite.append(
      ...(this.#default ? [] : [new Option("choose one", "")]),
      ...this.#suites.map(({ suite }) => new Option(`${suite.name} (${suite.file})`, suite.file)),
    );
    this.#suite.onchange = () =>
      address.go({ grid: this.#suite.value || undefined, down: undefined, across: undefined });
    this.#down.onchange = this.#across.onchange = () => {
      const [down, across] = [this.#down.value, this.#across.value];
      address.go({ down, across: across === down ? undefined : across });
    };
    this.#table.onclick = ({ target }) => {
      const q = (target as Element).closest("button")?.value;
      if (q) list({ ...WHOLE_LIST, q, show: "all", suite: run.suites.length > 1 ? this.#suite.value : undefined });
    };
    steerByKeys(this.#table);
    byId("grid-suite-label").hidden = run.suites.length < 2;
    byId("grid").hidden = first === undefined;
  }

  draw(view: View): void {
    const wanted = JSON.stringify([view.grid, view.down, view.across]);
    if (wanted !== this.#drawnFor) this.#drawTable(view);
    this.#drawnFor = wanted;
    const isOwnSuite = (view.suite ?? this.#suite.value) === this.#suite.value;
    for (const button of this.#table.querySelectorAll("button"))
      button.ariaCurrent = isOwnSuite && button.value === view.q ? "true" : null;
  }

  #drawTable(view: View): void {
    const chosen = this.#suites.find(({ suite }) => suite.file === view.grid) ?? this.#default;
    this.#suite.value = chosen?.suite.file ?? "";
    for (const part of document.querySelectorAll<HTMLElement>("#grid .axis")) part.hidden = !chosen;
    if (!chosen) return;
    const crossing = crossingOf(chosen, view);
    const option = ({ name }: Axis): HTMLOptionElement => new Option(name, name);
    const others = chosen.axes.filter((axis) => axis !== crossing.down && fitsAcross(axis));
    this.#down.replaceChildren(...chosen.axes.map(option));
    this.#across.replaceChildren(...others.map(option), new Option("nothing", ""));
    this.#down.value = crossing.down.name;
    this.#across.value = crossing.across?.name ?? "";
    this.#table.replaceChildren(...gridParts(crossing, this.run));
    setTabStop(this.#table, this.#table.querySelector("button.failed") ?? this.#table.querySelector("button"));
  }
}
