import type { CommandLine, Flag } from "../../base/command-line.ts";
import type { Feature } from "../feature.ts";

export const COVERAGE: Flag = {
  name: "coverage",
  task: "gates",
  help: "Fails unless every tool was asserted and refuses bad arguments",
};
export const MANIFEST: Flag = {
  name: "manifest",
  value: "FILE",
  task: "gates",
  help: "Where --coverage writes its verdicts (mcp_tool_coverage.json)",
};

export function manifestFileOf(line: CommandLine): string {
  return line.value(MANIFEST) ?? "mcp_tool_coverage.json";
}

export const coverage: Feature = {
  flags: [COVERAGE, MANIFEST],
  async hooks({ line, options, run }) {
    if (line.has(COVERAGE)) return new (await import("./gate.ts")).Gate(manifestFileOf(line), run);
    return {
      async aroundSuites(suites, play) {
        await play(suites);
        const ungated = options.dryRun ? [] : suites.selections.flatMap(({ rondo }) => rondo.plan.coverage?.file ?? []);
        for (const file of new Set(ungated))
          run.notify("note", { message: `the coverage block of ${file} went unchecked`, hint: "add --coverage" });
      },
    };
  },
};
