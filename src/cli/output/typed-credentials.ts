import { AGAINST } from "../../features/against/against.ts";
import type { CommandLine } from "../../model/command-line.ts";
import { isCredentialName, SHORTEST } from "../../model/secrets/credentials.ts";
import type { Secrets } from "../../model/secrets.ts";
import { HEADER, headerIn } from "../flags/header-flag.ts";
import { EXTRA_VARS, SERVER } from "../flags/rondo-flags.ts";

/** Learns the credentials on the command line, since a message may quote it before any server is started. */
export function learnTypedCredentials(line: CommandLine, secrets: Secrets): void {
  for (const text of [...line.words, ...line.values(SERVER), ...line.values(AGAINST)]) secrets.addCommand([text]);
  for (const text of line.values(EXTRA_VARS)) {
    // A mistaken separator counts too, since its error quotes the text.
    const [, name = "", value = ""] = /^([^=:]*)[=:](.*)$/s.exec(text) ?? [];
    if (isCredentialName("key", name)) secrets.addValue(value, SHORTEST.guessed);
    secrets.addUrls(text);
  }
  for (const header of line.values(HEADER).map(headerIn)) if (header) secrets.addHeader(...header);
}
