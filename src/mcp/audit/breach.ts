import type { Problem } from "../../model/problem.ts";
import type { McpRequest } from "../session.ts";

/** One way in which a message breaks the protocol. */
export interface Breach extends Pick<Problem, "hint" | "facts"> {
  /** Breaches of one kind share a warning, which tells of the first. */
  readonly kind: string;
  /** Names the field, and what is wrong with it. */
  readonly rule: string;
}

/** The method, with the tool, prompt or resource that it is about. */
export function requestName({ method, params }: McpRequest): string {
  const target = params.name ?? params.uri;
  return typeof target === "string" ? `${method} ${target}` : method;
}
