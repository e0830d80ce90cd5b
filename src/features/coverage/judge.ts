import type { Problem } from "../../base/problem.ts";
import { quoteValue } from "../../base/quote.ts";
import { counted } from "../../base/words.ts";
import { QueryError } from "../../language/query/error.ts";
import { UnsupportedSchemaError } from "../../language/schema/prepare.ts";
import type { Tool } from "../../mcp/session.ts";
import { schemaOf } from "../../steps/checks/tool-schemas.ts";
import type { Ledger, ToolProof } from "./ledger.ts";
import { takesArguments } from "./probe.ts";

/** One row of the manifest. */
export type ToolRow = {
  readonly server: string;
  readonly tool: string;
  readonly verdict: "pass" | "fail" | "skip";
  readonly strategy: "asserted" | "error-path" | "waived" | "unasserted" | "unexercised";
  readonly asserted: boolean;
  readonly bad_args_errors: boolean | null;
  readonly detail: string;
};

interface ToolVerdict {
  readonly row: ToolRow;
  /** Each says what to add. */
  readonly gaps: readonly Problem[];
}

const ERROR_STEP = "add a step with bad arguments that expects is_error and checks the message";

const UNASSERTED = "no call passed a check on its content";
const ONLY_PASSES_COUNT = "a step that failed counts for nothing, even if it is ignored or rescued";

export function unasserted(hasFailed: boolean | undefined): Problem {
  return hasFailed
    ? { message: `${UNASSERTED}: a step that calls it failed`, hint: `mend that failure; ${ONLY_PASSES_COUNT}` }
    : {
        message: UNASSERTED,
        hint: "give a step contains, equals, matches, json, schema or rule, or write its baseline with --update",
      };
}

function assertionGap({ calls, failed, errorChecked }: ToolProof): Problem {
  if (calls === 0) return { message: "never called", hint: "add a step that calls it and checks its output" };
  if (failed || !errorChecked) return unasserted(failed);
  return {
    message: `${UNASSERTED}: only its errors were checked`,
    hint: "check the output of a call that succeeds, or list the tool under coverage.error_only",
  };
}

function refusalGap({ probe, unprobed, failed, errorFailed }: ToolProof): Problem {
  if (probe)
    return {
      message: `probe ${probe.change}, but ${probe.flaw}`,
      hint: "have the tool refuse that with an error that names the argument",
      stderr: probe.stderr,
    };
  if (errorFailed)
    return {
      message: "a step that expects it to refuse a call failed",
      hint: `mend that failure; ${ONLY_PASSES_COUNT}`,
    };
  const passingCall = failed ? "mend the call that failed" : "add a passing call";
  const probing = unprobed ? "set coverage.probe to all" : `${passingCall}, for a probe to spoil`;
  return {
    message: `bad arguments were never tried${unprobed ? `: ${unprobed}` : ""}`,
    hint: `${ERROR_STEP}, or ${probing}`,
  };
}

/** A remote `$ref` or an unknown dialect is no fault of the tool's. */
function whyInvalid(tool: Tool): string | undefined {
  const listed = tool.definition.inputSchema;
  if (listed !== undefined && !tool.inputSchema)
    return `invalid schema: it must be an object, not ${quoteValue(listed)}`;
  const schema = schemaOf(tool, "inputSchema");
  return schema instanceof QueryError && !(schema instanceof UnsupportedSchemaError) ? schema.message : undefined;
}

function schemaGaps(tool: Tool): Problem[] {
  const reason = whyInvalid(tool);
  if (reason === undefined) return [];
  return [
    { message: `its inputSchema cannot be used: ${reason}`, hint: "mend the schema, since a host may refuse the tool" },
  ];
}

export function judgeTool(ledger: Ledger, tool: Tool): ToolVerdict {
  const proof = ledger.proofOf(tool.name);
  const { calls, asserted, errorChecked, probe } = proof;
  const [skip, errorOnly, noBadArgs] = (["skip", "error_only", "no_bad_args"] as const).map((kind) =>
    ledger.waiver(kind, tool.name),
  );
  const mustRefuse = !skip && !noBadArgs && takesArguments(tool);
  const refuses = errorChecked || (probe !== undefined && probe.flaw === undefined);
  const gaps = [
    ...(skip ? [] : schemaGaps(tool)),
    ...(skip || errorOnly || asserted ? [] : [assertionGap(proof)]),
    ...(mustRefuse && !refuses ? [refusalGap(proof)] : []),
  ];
  const isWaived = skip !== undefined || (gaps.length === 0 && !asserted && !refuses);
  const tested = asserted ? "asserted" : errorOnly ? "error-path" : calls > 0 ? "unasserted" : "unexercised";
  const facts = [
    calls > 0 && counted(calls, "call"),
    errorChecked
      ? "error checked by a step"
      : refuses
        ? `probe ${probe?.change}`
        : !takesArguments(tool) && whyInvalid(tool) === undefined && "takes no arguments",
    ...[skip, errorOnly, noBadArgs].map((waiver) => waiver && `${waiver.kind}: ${waiver.reason}`),
    ...gaps.map(({ message }) => message),
  ];
  const row: ToolRow = {
    server: ledger.name,
    tool: tool.name,
    verdict: gaps.length > 0 ? "fail" : isWaived ? "skip" : "pass",
    strategy: isWaived ? "waived" : tested,
    asserted,
    bad_args_errors: mustRefuse ? refuses : null,
    detail: facts.filter(Boolean).join("; "),
  };
  return { row, gaps };
}
