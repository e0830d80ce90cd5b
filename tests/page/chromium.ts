import { afterAll, afterEach, beforeAll, expect } from "bun:test";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { written } from "../report/runs.ts";
import { folder } from "../support/folder.ts";

const executablePath = process.env.CHROMIUM ?? Bun.which("chromium") ?? Bun.which("google-chrome");
if (!executablePath) console.warn("skipped: the tests of the HTML page need chromium on PATH, or its path in CHROMIUM");

export const hasNoBrowser = !executablePath;

/** The address of a new page that reports these events. */
export async function pageOf(run) {
  return pathToFileURL(join(folder({ "report.html": await written("html", run) }), "report.html")).href;
}

/**
 * Starts Chromium for the tests of a `describe`. `open` loads an address afresh, in one tab that all of them share.
 * A test fails if its page throws, breaks its own policy or loads anything.
 */
export function useChromium() {
  let complaints = [];
  let browser: Browser;
  let tab: Page;

  beforeAll(async () => {
    const { chromium } = await import("playwright-core");
    browser = await chromium.launch({ executablePath });
    tab = await browser.newPage();
    tab.on("pageerror", (error) => complaints.push(error.message));
    tab.on("console", (message) => complaints.push(message.text()));
    tab.on("request", (request) => request.isNavigationRequest() || complaints.push(`loads ${request.url()}`));
  }, 60_000);

  afterEach(() => {
    const made = complaints;
    complaints = [];
    expect(made).toEqual([]);
  });

  afterAll(() => browser?.close());

  return {
    async open(url, viewport = { width: 1200, height: 800 }) {
      await tab.setViewportSize(viewport);
      await tab.goto("about:blank");
      await tab.goto(url);
      return tab;
    },
    newTab: (options) => browser.newPage(options),
  };
}
