import type { McpRequest } from "../session.ts";

export type { Breach } from "../session.ts";

/** The method, with the tool, prompt or resource that it is about. */
export function requestName({ method, params }: McpRequest): string {
  const target = params.name ?? params.uri;
  return typeof target === "string" ? `${method} ${target}` : method;
}
