// Plays the rondo beside this file, and photographs its HTML report as docs/report.png.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { buildRefrain, root } from "../compile.ts";

const report = join(root, "dist", "picture.html");
const picture = join(root, "docs", "report.png");
const executablePath = process.env.CHROMIUM ?? Bun.which("chromium");
if (!executablePath) throw new Error("the picture needs chromium on PATH, or its path in CHROMIUM");

const run = Bun.spawnSync([buildRefrain(), "prices.rondo.yaml", "--report", `html=${report}`], {
  cwd: import.meta.dir,
});
if (run.exitCode !== 1) throw new Error(`the run should fail with exit code 1\n${run.stderr}`);

const browser = await chromium.launch({ executablePath });
try {
  const page = await browser.newPage({ viewport: { width: 1000, height: 800 } });
  await page.goto(pathToFileURL(report).href);
  const last = await page.locator("#rows > :nth-child(3)").boundingBox();
  if (!last) throw new Error("the page lists fewer than three failures");
  const shot = await page.screenshot({
    fullPage: true,
    clip: { x: 0, y: 0, width: 1000, height: last.y + last.height },
  });
  await Bun.write(picture, await new Bun.Image(shot).png({ palette: true }).bytes());
} finally {
  await browser.close();
}
console.error("Wrote docs/report.png");
