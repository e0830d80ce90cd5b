import { beforeAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { echo, rondo } from "../report/echo.ts";
import { events, rowless } from "../report/runs.ts";
import { play } from "../support/reports.ts";
import { hasNoBrowser, pageOf, useChromium } from "./chromium.ts";
import { green, prices, range, rowsOf, sixRondos, stop, suiteOf } from "./sample-runs.ts";

const MARKUP = '</script><img src=x onerror="document.title=1"><!--';
const PHONE = { width: 360, height: 700 };
/** What Jenkins sends with an archived file. */
const JENKINS = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';";

const texts = (page, selector) => page.locator(selector).allTextContents();
const shown = (page) => page.textContent("#shown");
const focused = (page) => page.evaluate(() => document.activeElement.id);
const styleOf = (page, selector, name) => page.$eval(selector, (one, name) => getComputedStyle(one)[name], name);
const controls = (page) =>
  page.evaluate(() => Object.fromEntries(["search", "show", "down", "across"].map((id) => [id, window[id].value])));
const isInWindow = (page, selector) =>
  page.$eval(selector, (one) => {
    const { top, bottom, left, right } = one.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight && left >= 0 && right <= innerWidth;
  });

/** Playwright's own `goBack` may return before the page has heard of it. */
const travel = (page, steps) =>
  page.evaluate(
    (steps) =>
      new Promise((resolve) => {
        addEventListener("popstate", () => resolve(), { once: true });
        history.go(steps);
      }),
    steps,
  );

describe.skipIf(hasNoBrowser)("the HTML page", () => {
  const { open, newTab } = useChromium();
  let one: string;
  let six: string;

  beforeAll(async () => {
    [one, six] = await Promise.all([pageOf(events(prices)), pageOf(sixRondos())]);
  });

  describe("of a real run", () => {
    let run: Awaited<ReturnType<typeof play>>;
    let url: string;

    beforeAll(async () => {
      const notes = range(10).map((index) => ({ note: index === 0 ? MARKUP : `n${index}` }));
      const step = { ...echo("<<locale>>\n<<note>>"), expect: { equals: "Echo: <<wanted>>\n<<note>>" } };
      const files = {
        "prices.rondo.yaml": rondo([step]),
        "locales.csv": "locale,wanted\nen,en\ntr,TR\nde,de\n",
        "notes.json": JSON.stringify(notes),
      };
      const tables = ["--data", "locales.csv", "--data", "notes.json"];
      run = await play(["prices.rondo.yaml", ...tables, "--verbose", "--artifacts", "kept #1"], { files });
      url = pathToFileURL(run.paths.html).href;
    });

    test("opens on the verdict, the suspects, the latency and the first failure", async () => {
      const page = await open(url);
      expect(await page.textContent("h1")).toBe("Failed prices");
      expect(await page.textContent("#suspects .finding")).toStartWith("all 10 rows with locale=tr");
      expect((await texts(page, "#latency tbody tr > *")).slice(0, 2)).toEqual(["echo", "30"]);
      expect(await shown(page)).toBe("10 of 30");
      expect(await page.textContent("[open] .expected")).toContain("Echo: TR");
      expect(await page.textContent("[open] .actual")).toContain("Echo: tr");
    });

    test("shows markup in a cell as text, and can filter by it", async () => {
      const page = await open(url);
      expect(await page.textContent("#cells thead th")).toBe(MARKUP);
      await page.click("#cells .failed");
      expect(await shown(page)).toBe("1 of 30");
      expect(await page.textContent("[open] pre")).toContain(MARKUP);
      expect(await page.locator("img").count()).toBe(0);
      expect(await page.title()).toBe("prices: failed");
    });

    test("links a failure's artifacts, and shows and searches what --verbose kept of a pass", async () => {
      const page = await open(url);
      const reply = await page.getByRole("link", { name: "1-reply.json" }).evaluate(({ href }) => href);
      expect(readFileSync(fileURLToPath(reply), "utf8")).toContain("Echo: tr");
      await page.selectOption("#show", "passed");
      await page.fill("#search", '"Echo: de" n7');
      expect(await texts(page, "#rows .details")).toEqual([expect.stringContaining("output  Echo: de")]);
    });

    test("copies the command that reruns a failure", async () => {
      const page = await open(url);
      await page.click("[open] .rerun button");
      expect(await page.textContent("[open] .rerun button")).toBe("Copied");
      await page.focus("#search");
      await page.keyboard.press("ControlOrMeta+v");
      expect(await page.inputValue("#search")).toBe(run.cases[10].rerun);
    });
  });

  describe("keeps its view in the address", () => {
    test("so that a reload or a link shows the filter, the axes and the open case", async () => {
      const page = await open(one);
      await page.selectOption("#down", "amount");
      await page.selectOption("#across", "money");
      await page.selectOption("#show", "all");
      await page.fill("#search", "price");
      await page.click("#next");
      await page.click("#case-170");
      await page.waitForURL(/case=170/);
      await open(page.url());
      expect(await controls(page)).toEqual({ search: "price", show: "all", down: "amount", across: "money" });
      expect(await page.textContent("#range")).toBe("101 to 200");
      expect(await texts(page, "[open] .name")).toEqual([expect.stringMatching(/^row 170: /)]);
      expect(await focused(page)).toBe("case-170");
      expect(await isInWindow(page, "#case-170")).toBe(true);
    });

    test("so that a link opens on the case that was being read", async () => {
      const page = await open(one);
      await page.click("#case-230");
      await page.waitForURL(/230$/);
      await page.click("#case-201");
      await page.waitForURL(/201$/);
      await open(page.url());
      expect(await page.locator("#rows > [open]").count()).toBe(3);
      expect([await focused(page), await isInWindow(page, "#case-201")]).toEqual(["case-201", true]);
      await page.click("#case-230 + .details pre");
      await open(page.url());
      expect(await focused(page)).toBe("case-230");
    });

    test("so that Back and Forward move the controls, the list and the focus together", async () => {
      const page = await open(one);
      const start = await controls(page);
      await page.locator("#search").pressSequentially("jpy");
      await page.click("#cell-0-0");
      expect(await shown(page)).toBe("20 of 240");
      expect(await focused(page)).toBe("list-heading");
      await travel(page, -1);
      expect(await controls(page)).toEqual({ ...start, search: "jpy" });
      expect(await shown(page)).toBe("19 of 240");
      expect(await focused(page)).toBe("cell-0-0");
      await travel(page, -1);
      expect(await controls(page)).toEqual(start);
      expect(await shown(page)).toBe("76 of 240");
      await travel(page, 2);
      expect(await controls(page)).toEqual({ ...start, search: "locale=en money=EUR", show: "all" });
    });

    test("and falls back on its defaults where the address names what the run does not have", async () => {
      const page = await open(`${one}#show=flaky&down=nope&across=locale&grid=x&page=99&case=x,9999&q=%`);
      expect(await controls(page)).toEqual({ search: "%", show: "failures", down: "locale", across: "money" });
      expect(await page.innerText("#remarks")).toBe("No case matches.");
    });
  });

  test("says how many matches the status filter hides, and shows them", async () => {
    const page = await open(one);
    expect(await page.isVisible("#elsewhere")).toBe(false);
    await page.fill("#search", "amount=1");
    expect(await shown(page)).toBe("4 of 240");
    expect(await page.innerText("#elsewhere span")).toBe("The status filter hides 8 matches.");
    await page.click("#show-all");
    expect(await shown(page)).toBe("12 of 240");
    expect(await focused(page)).toBe("list-heading");
  });

  test("lists a suspect's own rows, a suite's, and those behind a figure", async () => {
    const page = await open(six);
    const numbers = async () => (await texts(page, "#rows .name")).map((name) => /row (\d+)/.exec(name)[1]).join();
    await page.click("#suspects a >> nth=0");
    expect(await numbers()).toBe("1,2,3");
    await page.click("#suspects a >> nth=1");
    expect(await numbers()).toBe("4,5");
    expect(await page.textContent("#narrowed")).toStartWith("echo (t.yaml:1:50): ");
    await page.click("#narrowed button");
    expect(await shown(page)).toBe("81 of 259");
    await page.click("#suites >> text=steps");
    expect(await texts(page, "#rows .name")).toEqual(["steps › pings"]);
    await page.click(".figures .skipped a");
    expect(await shown(page)).toBe("12 of 259");
  });

  test("clears all filters at once, by keyboard too", async () => {
    const page = await open(`${six}#q=n%3D1&show=failed&suite=twins.rondo.yaml&cause=1`);
    expect(await shown(page)).toBe("1 of 259");
    await page.press("#clear", "Enter");
    expect(await shown(page)).toBe("259 of 259");
    expect([await focused(page), await page.isVisible("#clear")]).toEqual(["list-heading", false]);
    await travel(page, -1);
    expect(await shown(page)).toBe("1 of 259");
  });

  test("gives each suspect of one cause a button, and tells rondos of one name apart", async () => {
    const long = "a long name ".repeat(30);
    const table = range(60).map((n) => ({ city: ["New York", long, "Oslo", "Rome"][n % 4], n }));
    const cases = ["eu", "us"].flatMap((folder) => {
      const own = rowsOf("smoke", table, (_, n) => (n % 4 < 2 && n < 58 ? "failed" : "passed"));
      const suite = { ...own[0].suite, file: `${folder}/smoke.rondo.yaml` };
      return own.map((result) => ({ ...result, suite }));
    });
    const page = await open(await pageOf(events(cases)));
    expect(await texts(page, "#suspects article:last-child a")).toEqual(["all 30 rows", "15 rows", "15 rows"]);
    expect(await page.textContent("#suspects article:last-child h3")).toStartWith("us/smoke.rondo.yaml › ");
    for (const city of ["New York", "a long name"]) {
      await page.click(`#suspects article:last-child p:has-text("city=${city}") + a`);
      expect(await shown(page)).toBe("15 of 120");
      expect(await page.textContent("[open] .name")).toMatch(
        new RegExp(`^us/smoke.rondo.yaml › row \\d: city=${city}`),
      );
    }
    expect(await page.$eval("[open] .name", (name) => name.scrollWidth <= name.clientWidth)).toBe(true);
  });

  test("marks known bugs, flaky rows, differences and findings, and filters by each", async () => {
    const [bug, flaky, always, differs, fuzzed] = rowsOf(
      "odd",
      range(5).map((n) => ({ n })),
      (_, n) => ["failed", { isDifference: n === 3 }],
    );
    const cases = [
      { ...bug, status: "skipped", xfail: "BUG-7" },
      { ...flaky, plays: { total: 5, failed: 2 } },
      { ...always, plays: { total: 5, failed: 5 } },
      differs,
      { ...fuzzed, search: { findings: [{ kind: "hang" }] } },
    ];
    const page = await open(await pageOf(events(cases)));
    for (const [figure, name, badge] of [
      ["1 known bug", bug.name, "known bug"],
      ["1 flaky", flaky.name, "flaky"],
      ["1 with a difference", differs.name, "differs"],
      ["1 with hang", fuzzed.name, "hang"],
    ]) {
      await page.click(`.figures >> text=${figure}`);
      expect(await texts(page, "#rows :is(.name, .badge)")).toEqual([name, badge]);
    }
  });

  describe("has a grid", () => {
    test("that opens on the rondo with the most failures, and on columns that do not move together", async () => {
      const page = await open(six);
      expect(await page.inputValue("#grid-suite")).toBe("prices.rondo.yaml");
      expect(await controls(page)).toMatchObject({ down: "locale", across: "money" });
    });

    test("that waits for a choice where only a rondo without one has failed", async () => {
      const failed = rowless("pings", "failed", { suite: suiteOf("steps") });
      const page = await open(await pageOf(events([...green("sums"), failed])));
      expect(await page.isVisible("#cells")).toBe(false);
      await page.selectOption("#grid-suite", "sums.rondo.yaml");
      expect(await page.locator("#cells button:visible").count()).toBe(6);
    });

    test("whose counts include the skipped rows", async () => {
      const page = await open(one);
      expect(await page.innerText("#cell-2-0")).toBe("✕ 19 of 20\n1 skipped");
      expect(await page.getAttribute("#cell-0-1", "aria-label")).toBe("locale=en money=JPY: 19 passed, 1 skipped");
    });

    test("that is one tab stop, with arrow keys inside", async () => {
      const page = await open(one);
      const after = async (...keys) => {
        for (const key of keys) await page.keyboard.press(key);
        return focused(page);
      };
      await page.focus("#across");
      expect(await after("Tab")).toBe("cell-2-0");
      expect(await after("ArrowUp", "End", "ArrowLeft")).toBe("cell-1-2");
      expect(await after("Tab")).toBe("search");
      expect(await after("Shift+Tab")).toBe("cell-1-2");
      expect(await after("Enter")).toBe("list-heading");
      expect(await page.inputValue("#search")).toBe("locale=de money=USD");
    });

    test.each([undefined, PHONE])(
      "that opens with a failed cell in sight, and leaves the page at its top",
      async (size) => {
        const table = range(50 * 30).map((n) => ({ y: `y${n % 50}`, x: `x${Math.floor(n / 50)}` }));
        const cases = rowsOf("wide", table, ({ x, y }) => (x === "x25" && y === "y45" ? "failed" : "passed"));
        const page = await open(await pageOf(events(cases)), size);
        expect(await page.evaluate(() => scrollY)).toBe(0);
        await page.$eval("#grid", (grid) => grid.scrollIntoView());
        const isOnTop = await page.$eval("#cells .failed", (cell) => {
          const { x, y, width, height } = cell.getBoundingClientRect();
          return document.elementFromPoint(x + width / 2, y + height / 2) === cell;
        });
        expect(isOnTop).toBe(true);
      },
    );

    test("whose headers stay in sight", async () => {
      const table = range(50 * 30).map((n) => ({ y: `y${n % 50}`, x: `x${Math.floor(n / 50)}` }));
      const page = await open(`${await pageOf(events(rowsOf("wide", table)))}#down=y&across=x`);
      await page.$eval("#grid", (grid) => grid.scrollIntoView());
      await page.$eval("#grid .scroll", (box) => box.scrollTo(1e5, 1e5));
      expect(await isInWindow(page, "#cell-0-0")).toBe(false);
      for (const part of ["#cell-49-29", "#cells th >> text=y49", "#cells th >> text=x29"])
        expect(await isInWindow(page, part), part).toBe(true);
    });
  });

  test("is green only for a run that has passed", async () => {
    const colours = async (status, options) => {
      const page = await open(await pageOf(events([rowless("pings", status)], options)));
      return [await styleOf(page, ".verdict", "color"), await styleOf(page, ".bar rect", "fill")];
    };
    const [passed, bar] = await colours("passed", {});
    expect(bar).toBe(passed);
    expect(await colours("skipped", { run: { dryRun: true } })).not.toContain(passed);
    expect(await colours("passed", { stop })).not.toContain(passed);
  });

  test("shows each failure's message on a phone, and is no wider than that", async () => {
    const page = await open(six, PHONE);
    const clipped = await page.$$eval("#rows .message", (all) =>
      all.map(({ scrollWidth, clientWidth }) => clientWidth < 200 || scrollWidth > clientWidth),
    );
    expect(clipped).toEqual(range(81).map(() => false));
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);
  });

  test.each([
    ["Jenkins's policy", JENKINS],
    ["a policy that only blocks scripts", "script-src 'none'"],
  ])("shows its failures under %s", async (_, policy) => {
    const headers = { "content-security-policy": policy };
    const fetch = () => new Response(Bun.file(fileURLToPath(six)), { headers });
    await using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
    await using page = await newTab();
    await page.goto(server.url.href);
    expect(await page.isVisible("#search")).toBe(false);
    expect(await page.locator("#plain summary:visible").count()).toBe(81);
    await page.click("#suspects a >> nth=2");
    const failure = await page.innerText("details:has(:target)");
    for (const part of ["row 161: locale=tr", "the price is wrong", "actual  dotless", "--row 161"])
      expect(failure).toContain(part);
  });
});
