import { element } from "./dom.ts";
import { type Case, cellsOf, isFailure, type ShownRun } from "./run.ts";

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
    element("pre", {}, ...coloured(details)),
    ...(files.length > 0 ? [element("p", { className: "files" }, ...files)] : []),
    ...(rerun ? [rerunLine(rerun)] : []),
  );
}

function durationOf(ms: number): string {
  if (ms === 0) return "";
  return ms < 1000 ? `${Number(ms.toPrecision(ms < 10 ? 2 : 3))}ms` : `${(ms / 1000).toFixed(1)}s`;
}

export function caseElement(one: Case, run: ShownRun, open: boolean): HTMLDetailsElement {
  const needsSuite = run.suites.length > 1 && !one.name.startsWith(`${one.suite.name}:`);
  const badges = one.traits?.map((trait) => element("span", { className: "badge" }, run.traits[trait] ?? trait));
  const summary = element(
    "summary",
    { id: `case-${one.id}` },
    element("span", { className: "mark", role: "img", ariaLabel: one.status }, run.marks[one.status]),
    element("span", { className: "name" }, needsSuite ? `${one.suite.name} › ${one.name}` : one.name),
    ...(badges ? [element("span", { className: "badges" }, ...badges)] : []),
    element("span", { className: "message" }, one.message ?? ""),
    element("span", { className: "time muted" }, durationOf(one.ms)),
  );
  return element("details", { className: `case ${one.status}`, open }, summary, detailsOf(one));
}
