import type { ServerSettings } from "../mcp/session.ts";
import type { Secrets } from "../model/secrets.ts";
import type { Program } from "./fill-server.ts";

/** Has the credentials in the settings of a server or a service masked from now on. */
export function learnCredentials(settings: Program & Partial<ServerSettings>, secrets: Secrets): void {
  const { headers = {}, env, url = "", command = "", args, auth } = settings;
  for (const [name, value] of Object.entries(headers)) secrets.addHeader(name, value);
  for (const [name, value] of Object.entries(env)) secrets.addVariable(name, value);
  // A message may show the URL as it was written, or as it is sent.
  for (const text of [url, URL.parse(url)?.href ?? ""]) secrets.addUrls(text);
  secrets.addCommand([command, ...args]);
  if (auth && "command" in auth) secrets.addCommand(auth.command);
}
