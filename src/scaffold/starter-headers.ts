import type { GivenHeaders } from "../mcp/given-headers.ts";
import type { Problem } from "../model/problem.ts";
import { isCredentialName } from "../model/secrets/credentials.ts";
import { quotedNode, textNode } from "../rondo/write/nodes.ts";

/** A header of `--header`, as a new rondo holds it. A credential is left to an environment variable. */
export interface StarterHeader {
  readonly name: string;
  /** With a variable, only what comes before it, such as `Bearer `. */
  readonly text: string;
  readonly variable?: string;
}

export function starterHeaders(headers: GivenHeaders): StarterHeader[] {
  return [...headers].map(([name, value]) => {
    if (!isCredentialName("header", name)) return { name, text: value };
    const [scheme = ""] = /^(?:Bearer|Basic) /i.exec(value) ?? [];
    const variable = /^authorization$/i.test(name) ? "TOKEN" : name.toUpperCase().replace(/\W/g, "_");
    return { name, text: scheme, variable: `MCP_${variable}` };
  });
}

export function headersNode(headers: readonly StarterHeader[]): object | undefined {
  const entries = headers.map(({ name, text, variable }) => [
    name,
    variable ? quotedNode(`${text}<<env.${variable}>>`) : textNode(text),
  ]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** What the user must do before the rondo can send these headers. A server that goes by its name has no place for them. */
export function headerNotes(headers: readonly StarterHeader[], rondo: string, areWritten: boolean): Problem[] {
  if (!areWritten && headers.length > 0)
    return [{ message: `${rondo} names a configured server, so give it --header again when you play it` }];
  return headers.flatMap(({ name, variable }) =>
    variable
      ? [{ message: `set ${variable} to the credential for the ${name} header, which ${rondo} does not hold` }]
      : [],
  );
}
