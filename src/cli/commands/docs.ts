import { type ListKind, manualOf, type Offer } from "../../contract/manual.ts";
import { METHOD_NOT_FOUND, type RequestOptions, type Session } from "../../mcp/session.ts";
import { type ExitCode, unavailable } from "../../model/fatal.ts";
import { type Json, listOrEmpty, mapStrings } from "../../model/json.ts";
import { writeAtomically } from "../../system/atomic-file.ts";
import { stdout } from "../../system/stream-sink.ts";
import type { Arguments } from "../arguments.ts";
import { withServer } from "../lone-server.ts";
import { withoutReports } from "../plain-run.ts";
import { timeoutOf } from "../values.ts";

async function listOf(session: Session, kind: ListKind, options: RequestOptions): Promise<readonly Json[]> {
  if (!session.info.capabilities[kind === "prompts" ? "prompts" : "resources"]) return [];
  const method = kind === "resourceTemplates" ? "resources/templates/list" : `${kind}/list`;
  const { response: answer } = await session.request({ method, params: {} }, options);
  if (answer.kind === "result") return listOrEmpty(answer.result[kind]);
  if (answer.kind === "error" && answer.code === METHOD_NOT_FOUND) return [];
  const problem = answer.kind === "fault" ? answer.problem : answer;
  throw unavailable({ ...problem, message: `cannot list the ${kind}: ${problem.message}` });
}

export function run(args: Arguments): Promise<ExitCode> {
  return withoutReports(args, (surroundings) =>
    withServer(args.words, args, surroundings, async (session) => {
      const list = (kind: ListKind): Promise<readonly Json[]> =>
        listOf(session, kind, { timeoutMs: timeoutOf(args), signal: surroundings.signal });
      const lists = {
        resources: await list("resources"),
        resourceTemplates: await list("resourceTemplates"),
        prompts: await list("prompts"),
      };
      const offer: Offer = { info: session.info, tools: [...session.tools.values()], lists };
      // Masked before it is escaped, which would hide a secret from the mask.
      const manual = manualOf(mapStrings(offer, (text) => surroundings.secrets.mask(text)));
      const file = args.value("out");
      if (file === undefined) stdout.write(manual);
      else {
        surroundings.inputs.refuse("--out", file);
        writeAtomically(file, manual);
      }
      return undefined;
    }),
  );
}
