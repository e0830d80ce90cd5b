import type { JsonObject } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { reasonFor } from "../failure.ts";
import { MODERN } from "../protocol.ts";
import type { McpResponse, RequestOptions, ServerSettings, Session } from "../session.ts";
import type { ServerTransport } from "../transport/transport.ts";

/** A running server, as a probe sees it. */
export interface Subject {
  readonly session: Session;
  readonly transport: ServerTransport;
  readonly settings: ServerSettings;
  readonly options: RequestOptions;
  readonly secrets: Secrets;
  /** What the audit has found so far, by kind. */
  readonly breaches: ReadonlyMap<string, Problem>;
  /** Opens one more session with the same server, or throws a FatalError. */
  connect(changes?: Partial<ServerSettings>): Promise<Session>;
}

/** The spec's word for what a server has failed to do. What it only describes has no such word. */
export type Demand = "MUST" | "SHOULD" | "described";

export type ProbeResult =
  | { readonly kind: "kept" }
  | { readonly kind: "broken"; readonly demand: Demand; readonly problems: readonly Problem[] }
  | { readonly kind: "skipped"; readonly why: string };

export interface Probe {
  readonly name: string;
  /** Its page and heading in the spec, up to 2025-11-25 and in 2026-07-28. It applies only where it has one. */
  readonly sections: readonly [legacy: string | undefined, modern: string | undefined];
  readonly mend?: string;
  /** What a server breaks if it answers no more after this probe. A probe that has this runs alone. */
  readonly survival?: Demand;
  /** Undefined where it does not apply to this server. */
  run(subject: Subject): Promise<ProbeResult | undefined>;
}

export const KEPT: ProbeResult = { kind: "kept" };

export function broken(demand: Demand, problem: Problem | string): ProbeResult {
  return { kind: "broken", demand, problems: [typeof problem === "string" ? { message: problem } : problem] };
}

export const isModern = ({ session }: Subject): boolean => session.info.era === MODERN;

export async function ask(
  { session, options }: Subject,
  method: string,
  params: JsonObject = {},
): Promise<McpResponse> {
  return (await session.request({ method, params }, options)).response;
}

/** Why the server answers no more. It has answered this request before, which is not so for `ping`. */
export async function silenceOf(subject: Subject): Promise<Problem | undefined> {
  // A parse error has no id, and would be taken for the answer to a request that was alone.
  const [, response] = await Promise.all([ask(subject, "tools/list"), ask(subject, "tools/list")]);
  const isAnswered = response.kind === "result" || (response.kind === "error" && subject.session.tools.size === 0);
  return isAnswered ? undefined : reasonFor(response, "tools/list");
}
