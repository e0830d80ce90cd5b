import { play } from "../support/reports.ts";
import { LOGGING, logged, SCRIPTED, script } from "../support/rondos.ts";

/** `count` tells how often it was called, and `meet` answers once two servers have been asked for one `place`. */
export const SERVER = script(() => {
  const { appendFileSync, readFileSync, watch } = require("node:fs");
  let calls = 0;
  const waitFor = (place, count) =>
    new Promise((resolve) => {
      const look = () => {
        if (readFileSync(place, "utf8").length < count) return;
        watcher.close();
        resolve("met");
      };
      appendFileSync(place, "x");
      const watcher = watch(place, look);
      look();
    });
  return {
    count: { run: () => String(++calls) },
    say: { inputSchema: { type: "object", properties: { text: { type: "string" } } }, run: ({ text }) => text },
    read: { run: () => readFileSync(`${process.argv[2]}/a.txt`, "utf8") },
    meet: { run: ({ place }) => waitFor(place, 2) },
    crash: { run: () => process.exit(1) },
    hang: { run: () => new Promise(() => {}) },
  };
});

/** The files of a folder `suite`, whose rondos extend one base file. */
export function suiteOf(rondos, files = {}) {
  const own = Object.entries(rondos).map(([name, text]) => [
    `suite/${name}.rondo.yaml`,
    `extends: ${"../".repeat(name.split("/").length)}base.yaml\n${text}`,
  ]);
  return { "server.mjs": SERVER, "base.yaml": SCRIPTED, ...Object.fromEntries(own), ...files };
}

export async function playSuite(rondos, args, files) {
  const run = await play(["suite", ...args], { files: suiteOf(rondos, files), env: LOGGING });
  return { ...run, ...logged(run), statuses: run.cases.map((one) => one.status) };
}

export const counts = (number) => `rondo: [{ tool: count, expect: { equals: "${number}" } }]`;
export const says = (text) => `{ tool: say, args: { text: "${text}" }, expect: { not_contains: bad } }`;
export const meets = (place) => `{ tool: meet, args: { place: ${place} }, expect: { equals: met } }`;
