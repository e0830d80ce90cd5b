// Runs in the report's page. Text from the run reaches the document only as text nodes.
const PAGE_SIZE = 100;
const MOST_DOWN = 60;
const MOST_ACROSS = 40;
const STYLES = { 1: "bold", 2: "muted", 31: "actual", 32: "expected", 36: "hint" };

const byId = (id) => document.getElementById(id);
const cases = JSON.parse(byId("cases").textContent);
const suites = JSON.parse(byId("suites").textContent);
const isFailure = ({ status }) => status === "failed" || status === "errored";
const grouped = (count) => count.toLocaleString("en");
const shownValue = (value) => (value === "" ? "(empty)" : value);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The list of cases

let narrowing;
let matching = [];

function cellsOf({ suite, values = [] }) {
  return values.map((value, index) => `${suites[suite].columns[index]}=${value}`);
}

/** Details come coloured as for a terminal. Escapes in the run's own text were spelled out before that. */
function coloured(text) {
  const [plain, ...runs] = text.split("\x1b[");
  const span = (run) => {
    const [, code, content] = /^(\d+)m(.*)/s.exec(run);
    return element("span", { className: STYLES[code] ?? "" }, content);
  };
  return [plain, ...runs.map(span)];
}

function detailsOf(one) {
  const row = isFailure(one) || one.xfail ? [] : [one.source, ...cellsOf(one)];
  const text = [...row, one.details].filter(Boolean).join("\n");
  const links = (one.links ?? []).flatMap(([name, href], at) => [at === 0 ? "\n" : "  ", element("a", { href }, name)]);
  return element("pre", {}, ...coloured(text || one.status), ...links);
}

function caseElement(one) {
  const name = suites.length > 1 ? `${suites[one.suite].name} › ${one.name}` : one.name;
  const summary = element(
    "summary",
    {},
    element("span", { className: `mark ${one.status}`, role: "img", ariaLabel: one.status }),
    element("span", { className: "name" }, name),
    element("span", { className: "message muted" }, one.message ?? ""),
    element("span", { className: "muted" }, one.ms < 1000 ? `${one.ms}ms` : `${(one.ms / 1000).toFixed(1)}s`),
  );
  return element("details", {}, summary, detailsOf(one));
}

function showMore() {
  const rows = byId("rows");
  rows.append(...matching.slice(rows.childElementCount, rows.childElementCount + PAGE_SIZE).map(caseElement));
  byId("more").hidden = rows.childElementCount === matching.length;
}

function searchText(one) {
  one.text ??= [one.name, suites[one.suite].name, one.message, ...cellsOf(one)].join("\n").toLowerCase();
  return one.text;
}

function filter() {
  const words = byId("search").value.toLowerCase().split(" ").filter(Boolean);
  const statuses = byId("status").value;
  const hasStatus = (one) => statuses === "" || statuses.includes(one.status);
  const hasWords = (one) => words.every((word) => searchText(one).includes(word));
  matching = cases.filter((one) => hasStatus(one) && (!narrowing || narrowing(one)) && hasWords(one));
  byId("shown").value = `${grouped(matching.length)} of ${grouped(cases.length)}`;
  byId("narrowed").hidden = !narrowing;
  byId("rows").replaceChildren();
  showMore();
  if (matching.length > 0 && isFailure(matching[0])) byId("rows").firstChild.open = true;
}

/** Lists just the cases behind a suspect or a cell of the grid. */
function narrow(label, test) {
  narrowing = test;
  byId("narrowed").textContent = label;
  byId("search").value = "";
  byId("status").value = "";
  filter();
  byId("list").scrollIntoView();
}

// The grid

/** A suite's columns that have few enough values to be an axis, those that tell most about failures first. */
function axesOf(suite) {
  const rows = cases.filter((one) => one.suite === suite && one.values);
  const axes = suites[suite].columns.map((name, column) => {
    const groups = new Map();
    for (const one of rows) {
      const group = groups.get(one.values[column]) ?? { rows: 0, failed: 0 };
      groups.set(one.values[column], { rows: group.rows + 1, failed: group.failed + isFailure(one) });
      if (groups.size > MOST_DOWN) return undefined;
    }
    const mixture = [...groups.values()].reduce((sum, { rows, failed }) => sum + (failed * (rows - failed)) / rows, 0);
    const telling = groups.size > 1 && groups.size < rows.length;
    return telling ? { suite, name, column, values: [...groups.keys()], mixture } : undefined;
  });
  return axes.filter(Boolean).sort((a, b) => a.mixture - b.mixture);
}

const axesBySuite = suites.map((_, suite) => axesOf(suite));

function gridCell(members, label) {
  if (!members) return element("td", {});
  const failed = members.filter(isFailure).length;
  const passed = members.filter(({ status }) => status === "passed").length;
  const className = failed > 0 ? (passed > 0 ? "mixed" : "failed") : passed > 0 ? "passed" : "skipped";
  const text = { mixed: `${grouped(failed)} of ${grouped(failed + passed)}`, failed: grouped(failed) }[className];
  const title = `${label}: ${grouped(passed)} passed, ${grouped(failed)} failed`;
  const onclick = () => narrow(label, Set.prototype.has.bind(new Set(members)));
  const button = element("button", { className, title, onclick }, text ?? grouped(passed || members.length));
  button.style.setProperty("--share", failed / members.length);
  return element("td", {}, button);
}

function drawGrid() {
  const axes = axesBySuite[byId("suite").value];
  const [down, across] = [axes[byId("down").value], axes[byId("across").value]];
  const rows = cases.filter((one) => one.suite === down.suite && one.values);
  const lines = Map.groupBy(rows, (one) => one.values[down.column]);
  const heads = across?.values ?? ["all rows"];
  const heading = (value) => element("th", { title: value }, shownValue(value));
  const line = ([value, members]) => {
    const cells = Map.groupBy(members, (one) => (across ? one.values[across.column] : heads[0]));
    const label = (head) => `${down.name}=${value}${across ? `, ${across.name}=${head}` : ""}`;
    return element("tr", {}, heading(value), ...heads.map((head) => gridCell(cells.get(head), label(head))));
  };
  const top = element("tr", {}, element("td", {}), ...heads.map(heading));
  byId("grid")
    .querySelector("table")
    .replaceChildren(top, ...[...lines].map(line));
}

function offerAxes() {
  const axes = axesBySuite[byId("suite").value];
  const options = (most) => axes.flatMap((axis, at) => (axis.values.length <= most ? new Option(axis.name, at) : []));
  const across = options(MOST_ACROSS);
  byId("down").replaceChildren(...options(MOST_DOWN));
  byId("across").replaceChildren(...across, new Option("nothing", "none"));
  byId("across").value = across.find((option) => option.value !== "0")?.value ?? "none";
  drawGrid();
}

const tables = suites.flatMap(({ name }, suite) => (axesBySuite[suite].length > 0 ? new Option(name, suite) : []));
byId("suite").append(...tables);
byId("suite-label").hidden = tables.length < 2;
byId("grid").hidden = tables.length === 0;
byId("suite").onchange = offerAxes;
byId("down").onchange = drawGrid;
byId("across").onchange = drawGrid;
if (tables.length > 0) offerAxes();

for (const button of document.querySelectorAll("[data-cause]")) {
  const label = button.parentElement.querySelector("h3").textContent;
  button.onclick = () => narrow(label, (one) => one.cause === button.dataset.cause);
}
byId("narrowed").onclick = () => narrow("", undefined);
byId("search").oninput = filter;
byId("status").onchange = filter;
byId("more").onclick = showMore;
byId("status").value = cases.some(isFailure) ? "failed errored" : "";
filter();
