import { bringIntoView, byId, element, grouped } from "./dom.ts";
import { Queries } from "./filter.ts";
import type { PageAddress } from "./navigation.ts";
import { type Case, cellsOf, isFailure, type ShownRun, titleOf } from "./run.ts";
import { FROM_THE_TOP, type View, WHOLE_LIST } from "./view.ts";

/** The class for each of a terminal's colours. */
const TONES: Readonly<Record<string, string>> = {
  1: "bold",
  2: "muted",
  31: "actual",
  32: "expected",
  33: "warned",
  36: "hint",
};

/** Escapes in the run's own text were spelled out before it was coloured. */
function coloured(text: string): (Node | string)[] {
  const [plain = "", ...runs] = text.split("\x1b[");
  const span = (run: string): Node => {
    const end = run.indexOf("m");
    return element("span", { className: TONES[run.slice(0, end)] ?? "" }, run.slice(end + 1));
  };
  return [plain, ...runs.map(span)];
}

/** A line's indent, and its label if it has one. */
const LEAD = /^( *)(?:\p{Cc}\[2m(\P{Cc}*)\p{Cc}\[22m {2})?/u;

/** A line that wraps goes on below its value, so that the labels and each request's start stand out. */
function lineElement(line: string): Node {
  const [, indent = "", label = ""] = LEAD.exec(line) ?? [];
  const made = element("span", { className: "line" }, ...coloured(line), "\n");
  made.style.setProperty("--hang", `${indent.length + label.length + 2}ch`);
  return made;
}

function rerunLine(command: string): Node {
  const code = element("code", {}, command);
  const button = element("button", { type: "button", ariaLive: "polite", title: "Copy the command" }, "Copy");
  button.onclick = () => {
    getSelection()?.selectAllChildren(code);
    // The clipboard's own interface is absent from a page that a CI server sends over plain HTTP.
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  };
  button.onblur = () => button.replaceChildren("Copy");
  return element("p", { className: "rerun" }, code, button);
}

function detailsOf(one: Case): Node {
  const { source, details, rerun, links = [] } = one;
  // A failure's own text has the row.
  const row = source && !isFailure(one) && !rerun ? [source, ...cellsOf(one)].join("\n") : "";
  const files = links.map(([name, href]) => element("a", { href }, name));
  return element(
    "div",
    { className: "details" },
    ...(row ? [element("pre", { className: "muted" }, row)] : []),
    element("pre", {}, ...details.split("\n").map(lineElement)),
    ...(files.length > 0 ? [element("p", { className: "files" }, ...files)] : []),
    ...(rerun ? [rerunLine(rerun)] : []),
  );
}

function durationOf(ms: number): string {
  if (ms === 0) return "";
  return ms < 1000 ? `${Number(ms.toPrecision(ms < 10 ? 2 : 3))}ms` : `${(ms / 1000).toFixed(1)}s`;
}

function caseElement(one: Case, run: ShownRun, open: boolean): HTMLDetailsElement {
  const title = titleOf(one, run);
  const badges = one.traits?.map((trait) => element("span", { className: "badge" }, run.traits[trait] ?? trait));
  const summary = element(
    "summary",
    { id: `case-${one.id}` },
    element("span", { className: "mark", role: "img", ariaLabel: one.status }, run.marks[one.status]),
    element("span", { className: "name", title }, title),
    ...(badges ? [element("span", { className: "badges" }, ...badges)] : []),
    element("span", { className: "message" }, one.message ?? ""),
    element("span", { className: "time muted" }, durationOf(one.ms)),
  );
  return element("details", { className: `case ${one.status}`, open }, summary, detailsOf(one));
}

const PAGE_SIZE = 100;

function isShown(one: Case, show: string): boolean {
  if (show === "all" || show === one.status) return true;
  return show === "failures" ? isFailure(one) : one.traits?.includes(show) === true;
}

/** The list of cases, with its filter. */
export class CaseList {
  readonly #search = byId<HTMLInputElement>("search");
  readonly #show = byId<HTMLSelectElement>("show");
  readonly #rows = byId("rows");
  readonly #queries: Queries;
  #drawn: readonly Case[] = [];
  /** The ids of the open cases. The last is the one that is being read. */
  #open: readonly number[] = [];
  #page = 1;

  constructor(
    private readonly run: ShownRun,
    private readonly address: PageAddress,
  ) {
    this.#queries = new Queries(run);
    this.#search.oninput = () => address.type("search", { ...FROM_THE_TOP, q: this.#search.value || undefined });
    this.#show.onchange = () => address.go({ ...FROM_THE_TOP, show: this.#show.value });
    byId("show-all").onclick = () => this.goTo({ ...FROM_THE_TOP, show: "all" });
    byId("clear").onclick = () => this.goTo({ ...WHOLE_LIST, show: "all" });
    byId("previous").onclick = () => this.goTo({ case: undefined, page: String(this.#page - 1) });
    byId("next").onclick = () => this.goTo({ case: undefined, page: String(this.#page + 1) });
    this.#rows.addEventListener("toggle", () => this.#noteOpenCases(), { capture: true });
    for (const type of ["pointerdown", "focusin"])
      this.#rows.addEventListener(type, ({ target }) => this.#noteOpenCases((target as Element).closest("[open]")));
    byId("list").hidden = run.cases.length === 0;
  }

  /** Changes the view, and takes the reader to the list. */
  goTo(change: View): void {
    this.address.go(change);
    this.reveal();
  }

  /** Goes to the case that was being read, where the view names one, or else to the top of the list. */
  reveal(view: View = {}): void {
    const named = view.case ? document.getElementById(`case-${this.#open.at(-1)}`) : null;
    bringIntoView(named ?? byId("list"), named ?? byId("list-heading"));
  }

  draw(view: View): void {
    const query = this.#queries.parse(view.q ?? "");
    const inScope = this.run.cases.filter(
      ({ suite, cause }) => (view.suite ?? suite.file) === suite.file && (view.cause ?? `${cause}`) === `${cause}`,
    );
    const show = this.#showOf(view, inScope);
    const matching = inScope.filter(query.matches);
    const listed = matching.filter((one) => isShown(one, show));
    if (this.#search.value !== (view.q ?? "")) this.#search.value = view.q ?? "";
    this.#show.value = show;
    byId("shown").textContent = `${grouped(listed.length)} of ${grouped(this.run.cases.length)}`;
    this.#drawNarrowing(view);
    this.#drawHidden(view.q || view.suite || view.cause ? matching.length - listed.length : 0);
    byId("clear").hidden = show === "all" && (view.q ?? view.suite ?? view.cause) === undefined;
    byId("remarks").textContent = query.remarks.join(" ") || (matching.length === 0 ? "No case matches." : "");
    this.#drawPage(view, listed);
  }

  /** Failures, unless there are none or the view asks for something else that the run has. */
  #showOf({ show }: View, inScope: readonly Case[]): string {
    const asked = [...this.#show.options].find(({ value }) => value === show);
    return asked?.value ?? (inScope.some(isFailure) ? "failures" : "all");
  }

  #drawNarrowing({ suite, cause }: View): void {
    const remover = (key: keyof View, label: string): Node => {
      const onclick = (): void => this.goTo({ ...FROM_THE_TOP, [key]: undefined });
      return element("button", { type: "button", id: `without-${key}`, title: "Remove this filter", onclick }, label);
    };
    byId("narrowed").replaceChildren(
      ...(suite === undefined ? [] : [remover("suite", suite)]),
      ...(cause === undefined ? [] : [remover("cause", this.run.causes[Number(cause)] ?? `cause ${cause}`)]),
    );
  }

  #drawHidden(count: number): void {
    const matches = count === 1 ? "1 match" : `${grouped(count)} matches`;
    byId("elsewhere").hidden = count === 0;
    byId("elsewhere").firstElementChild?.replaceChildren(`The status filter hides ${matches}.`);
  }

  #drawPage(view: View, listed: readonly Case[]): void {
    const named = view.case?.split(",").map(Number);
    const pages = Math.ceil(listed.length / PAGE_SIZE);
    const pageOfNamed = Math.floor(listed.findIndex(({ id }) => named?.includes(id)) / PAGE_SIZE) + 1;
    this.#page = Math.max(1, Math.min(pages, pageOfNamed || Math.floor(Number(view.page)) || 1));
    const start = (this.#page - 1) * PAGE_SIZE;
    this.#drawn = listed.slice(start, start + PAGE_SIZE);
    const isOpen = (one: Case, at: number): boolean => named?.includes(one.id) ?? (at === 0 && isFailure(one));
    const open = this.#drawn.filter(isOpen).map(({ id }) => id);
    this.#open = named?.filter((id) => open.includes(id)) ?? open;
    this.#rows.replaceChildren(...this.#drawn.map((one, at) => caseElement(one, this.run, isOpen(one, at))));
    byId("pages").hidden = pages < 2;
    byId("range").textContent = `${grouped(start + 1)} to ${grouped(start + this.#drawn.length)}`;
    byId<HTMLButtonElement>("previous").disabled = this.#page === 1;
    byId<HTMLButtonElement>("next").disabled = this.#page === pages;
  }

  /** `read` is an open case that the reader has turned to. One that is drawn open fires `toggle`, and changes nothing. */
  #noteOpenCases(read?: Element | null): void {
    const idsOf = (test: (drawn: Element) => boolean): number[] =>
      this.#drawn.filter((_, at) => test(this.#rows.children[at] as Element)).map(({ id }) => id);
    const others = idsOf((drawn) => drawn !== read && drawn.hasAttribute("open"));
    const earlier = this.#open.filter((id) => others.includes(id));
    const open = [...new Set([...earlier, ...others, ...idsOf((drawn) => drawn === read)])];
    if (!read && open.join() === this.#open.join()) return;
    this.#open = open;
    this.address.note({ case: open.join(), page: this.#page > 1 ? String(this.#page) : undefined });
  }
}
