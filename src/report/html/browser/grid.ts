import type { Status } from "../../../base/status.ts";
import type { PageSuite } from "../data.ts";
import { byId, element, grouped } from "./dom.ts";
import type { PageAddress } from "./navigation.ts";
import { type Case, isFailure, type ShownRun } from "./run.ts";
import { termFor } from "./terms.ts";
import { type View, WHOLE_LIST } from "./view.ts";

const MOST_DOWN = 60;
const MOST_ACROSS = 40;
/** Two columns move together when they have hardly more pairs of values than one of them has values. */
const LEAST_SPREAD = 1.5;

/** A column whose values repeat, and are few enough for a grid. */
interface Axis {
  readonly name: string;
  readonly column: number;
  /** In the order of the table. */
  readonly values: readonly string[];
  /** How far passes and failures stay mixed within its values. It is 0 where they tell the two apart. */
  readonly mixture: number;
}

const valueOn = ({ values }: Case, { column }: Pick<Axis, "column">): string => values?.[column] ?? "";
const fitsAcross = ({ values }: Axis): boolean => values.length <= MOST_ACROSS;

function axisOf(name: string, column: number, rows: readonly Case[]): Axis[] {
  const groups = new Map<string, { rows: number; failed: number }>();
  for (const one of rows) {
    const value = valueOn(one, { column });
    const group = groups.get(value) ?? { rows: 0, failed: 0 };
    group.rows++;
    if (isFailure(one)) group.failed++;
    if (groups.set(value, group).size > MOST_DOWN) return [];
  }
  if (groups.size < 2 || groups.size === rows.length) return [];
  const variance = [...groups.values()].reduce((sum, { rows, failed }) => sum + (failed * (rows - failed)) / rows, 0);
  // Divided by the degrees of freedom, since many small groups look pure by luck.
  return [{ name, column, values: [...groups.keys()], mixture: variance / (rows.length - groups.size) }];
}

/** The axes that the suspects name come first, and then those that tell most about the failures. */
function axesOf({ columns, blamed }: PageSuite, rows: readonly Case[]): Axis[] {
  const rank = ({ name }: Axis): number => (blamed.includes(name) ? blamed.indexOf(name) : blamed.length);
  const axes = columns.flatMap((name, column) => axisOf(name, column, rows));
  return axes.sort((a, b) => rank(a) - rank(b) || a.mixture - b.mixture);
}

function moveTogether(a: Axis, b: Axis, rows: readonly Case[]): boolean {
  const enough = LEAST_SPREAD * Math.max(a.values.length, b.values.length);
  const pairs = new Set<string>();
  return !rows.some((one) => pairs.add(`${valueOn(one, a)}\n${valueOn(one, b)}`).size >= enough);
}

/** The best axis to cross with `down`. One that moves with it would fill only a diagonal. */
function partnerOf(down: Axis, axes: readonly Axis[], rows: readonly Case[]): Axis | undefined {
  return axes.find((axis) => axis !== down && fitsAcross(axis) && !moveTogether(down, axis, rows));
}

interface Crossing {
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
  return element("th", { scope, title: value }, element("div", {}, value === "" ? "(empty)" : value));
}

/** The head and the body of the grid. */
function gridParts({ rows, down, across }: Crossing, run: ShownRun): Node[] {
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

/** Gives the tab stop to this cell alone. */
function setTabStop(table: HTMLTableElement, button: HTMLButtonElement | null): void {
  for (const former of table.querySelectorAll<HTMLElement>('[tabindex="0"]')) former.tabIndex = -1;
  if (button) button.tabIndex = 0;
}

/** Scrolls the grid's box, and not the page, to have a cell that is out of sight in the middle beside the headers. */
function scrollToCell(table: HTMLTableElement, button: HTMLButtonElement): void {
  const box = table.parentElement as HTMLElement;
  const [cell, corner, frame] = [button, table.querySelector("td") as Element, box].map((one) =>
    one.getBoundingClientRect(),
  ) as [DOMRect, DOMRect, DOMRect];
  const shift = (from: number, to: number, least: number, most: number): number =>
    from >= least && to <= most ? 0 : (from + to - least - most) / 2;
  box.scrollBy(
    shift(cell.left, cell.right, corner.right, frame.left + box.clientWidth),
    shift(cell.top, cell.bottom, corner.bottom, frame.top + box.clientHeight),
  );
}

/** The cells that a key leads to, in the order in which to try them: a cell without rows has no button. */
function cellsToward(key: string, from: HTMLTableCellElement, table: HTMLTableElement): (Element | undefined)[] {
  const row = from.parentElement as HTMLTableRowElement;
  const line = [...row.cells];
  const column = [...table.rows].map(({ cells }) => cells[from.cellIndex]);
  const ways: Record<string, (Element | undefined)[]> = {
    ArrowLeft: line.slice(0, from.cellIndex).reverse(),
    ArrowRight: line.slice(from.cellIndex + 1),
    ArrowUp: column.slice(0, row.rowIndex).reverse(),
    ArrowDown: column.slice(row.rowIndex + 1),
    Home: line,
    End: line.toReversed(),
  };
  return ways[key] ?? [];
}

/** In a sparse grid, a cell may be alone in its line and its column. So left and right go on into the next line. */
function nextInOrder(key: string, from: HTMLTableCellElement, table: HTMLTableElement): HTMLButtonElement | undefined {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  const buttons = [...table.querySelectorAll("button")];
  return step === undefined ? undefined : buttons[buttons.findIndex((button) => from.contains(button)) + step];
}

/** Makes the grid one tab stop, within which the arrow keys, Home and End move. */
function steerByKeys(table: HTMLTableElement): void {
  table.addEventListener("focusin", ({ target }) => setTabStop(table, (target as Element).closest("button")));
  table.addEventListener("keydown", (event) => {
    const from = (event.target as Element).closest("td");
    if (!from || event.altKey || event.metaKey || !/^(Arrow|Home$|End$)/.test(event.key)) return;
    event.preventDefault();
    const [straight] = cellsToward(event.key, from, table).flatMap((cell) => cell?.querySelector("button") ?? []);
    const target = straight ?? nextInOrder(event.key, from, table);
    target?.focus({ preventScroll: true });
    target?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}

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

const labelOf = ({ name, file }: PageSuite): string => (name === file ? file : `${name} (${file})`);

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
      ...this.#suites.map(({ suite }) => new Option(labelOf(suite), suite.file)),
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
    const isNew = wanted !== this.#drawnFor;
    if (isNew) this.#drawTable(view);
    this.#drawnFor = wanted;
    const isOwnSuite = (view.suite ?? this.#suite.value) === this.#suite.value;
    for (const button of this.#table.querySelectorAll("button"))
      button.ariaCurrent = isOwnSuite && button.value === view.q ? "true" : null;
    if (isNew) this.#openOnCell();
  }

  /** Starts on the cell whose rows are listed, or else on the first of those that fail most. */
  #openOnCell(): void {
    const buttons = [...this.#table.querySelectorAll("button")];
    const rank = (button: HTMLButtonElement): number =>
      button.ariaCurrent ? 2 : Number(button.style.getPropertyValue("--share"));
    const [first] = buttons.sort((a, b) => rank(b) - rank(a));
    if (!first) return;
    setTabStop(this.#table, first);
    scrollToCell(this.#table, first);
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
  }
}
