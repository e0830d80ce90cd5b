import type { Secrets } from "../../model/secrets.ts";
import type { CommandLine } from "../command.ts";
import { HEADER, headerIn } from "../flags/header-flag.ts";
import { AGAINST, EXTRA_VARS, SERVER } from "../flags/rondo-flags.ts";

/** Learns the credentials in the command line's URLs and headers, since a message may quote it before any server is started. */
export function learnTypedCredentials(line: CommandLine, secrets: Secrets): void {
  for (const text of [...line.words, ...[SERVER, AGAINST, EXTRA_VARS].flatMap((flag) => line.values(flag))])
    secrets.addUrls(text);
  for (const header of line.values(HEADER).map(headerIn)) if (header) secrets.addHeader(...header);
}
