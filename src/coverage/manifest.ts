import type { JsonObject } from "../model/json.ts";
import type { IncludedRow } from "./included.ts";
import type { ToolRow } from "./judge.ts";

function generatedAt(): string {
  const epoch = process.env.SOURCE_DATE_EPOCH ?? "";
  return new Date(/^\d{1,11}$/.test(epoch) ? Number(epoch) * 1000 : Date.now()).toISOString().replace(/\.\d+Z$/, "Z");
}

/** `problems` fail the gate without being a listed tool's fault, and like `included` appear only where there are any. */
export function manifestOf(
  tools: readonly ToolRow[],
  included: readonly IncludedRow[],
  problems: readonly string[],
): JsonObject {
  const count = (verdict: ToolRow["verdict"]): number => tools.filter((row) => row.verdict === verdict).length;
  return {
    total_tools: tools.length,
    passed: count("pass"),
    skipped: count("skip"),
    failed: count("fail"),
    generated_at: generatedAt(),
    tools,
    ...(included.length > 0 && { included }),
    ...(problems.length > 0 && { problems }),
  };
}
