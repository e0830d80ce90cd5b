import { existsSync } from "node:fs";
import { splitCommand } from "../../base/system/process/shell.ts";
import { type GivenHeaders, headersWithoutUrl, withHeaders } from "../../mcp/credentials.ts";
import { configFiles, serverFromWords } from "../../mcp/lookup.ts";
import type { ServerSettings, Session } from "../../mcp/session.ts";
import { learnCredentials } from "../../rondo/fill-server.ts";
import { filesAmong, wordsOf } from "../../rondo/inputs.ts";
import type { PlayContext } from "../../run/hooks.ts";

/** A server's command line may also come as one quoted word, as it does for `--server`. */
export function serverWords(words: readonly string[]): readonly string[] {
  const [only = ""] = words;
  return words.length === 1 && /\s/.test(only) && !existsSync(only) ? splitCommand(only) : words;
}

/** For the commands that take a server and no rondo. */
export async function withServer(
  words: readonly string[],
  headers: GivenHeaders,
  { connect, secrets, timeoutMs, signal, notify, onServer, trace, inputs }: PlayContext,
  use: (session: Session, settings: ServerSettings) => Promise<void>,
): Promise<void> {
  const named = serverFromWords(serverWords(words));
  if (headers.size > 0 && named.url === undefined) throw headersWithoutUrl();
  const settings = { ...named, headers: Object.fromEntries(withHeaders(Object.entries(named.headers), headers)) };
  learnCredentials(settings, secrets);
  inputs.add(...words, ...configFiles(), ...filesAmong(wordsOf(settings), settings.cwd));
  const session = await connect(settings, { timeoutMs, signal, notify, trace });
  onServer?.(session.info);
  try {
    await use(session, settings);
  } finally {
    await session.close();
  }
}
