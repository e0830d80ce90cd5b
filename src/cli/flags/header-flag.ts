import { type GivenHeaders, withHeaders } from "../../mcp/credentials.ts";
import type { CommandLine, Flag } from "../../model/command-line.ts";
import { badInput } from "../../model/fatal.ts";

export const HEADER: Flag = {
  name: "header",
  value: "'Name: value'",
  repeats: true,
  needsUrl: true,
  task: "server",
  help: "Sent with every request to the server's URL",
};

/** Undefined for text that is no header. A name is a token of RFC 9110. */
export function headerIn(text: string): [name: string, value: string] | undefined {
  const [, name, value = ""] = /^\s*([\w!#$%&'*+.^`|~-]+):(.*)$/s.exec(text) ?? [];
  return name === undefined ? undefined : [name, value.trim()];
}

/** Of two with the same name, the later counts. */
export function headersOf(line: CommandLine): GivenHeaders {
  return line.values(HEADER).reduce((headers, text) => {
    const header = headerIn(text);
    // The text is not quoted, since it may be a token.
    if (!header) throw badInput({ message: "--header must be 'Name: value', with a colon after the name" });
    if (/[^\t -~\x80-\xff]/.test(header[1]))
      throw badInput({
        message: `--header ${header[0]} holds a line break or another character that HTTP does not allow`,
      });
    return withHeaders(headers, new Map([header]));
  }, new Map<string, string>());
}
