import { unavailable } from "../../base/fatal.ts";
import { listens } from "../../base/system/port.ts";
import { Child } from "../../base/system/process/child.ts";
import { type Deadline, timeLeft } from "../../base/system/wait.ts";
import type { ConnectOptions, ServerSettings } from "../session.ts";
import { Endpoint, type TokenSource } from "./endpoint.ts";
import type { HttpTransport } from "./http-transport.ts";
import { SseTransport } from "./sse.ts";
import { StreamableHttpTransport } from "./streamable.ts";

/** Makes a transport to the settings' URL, and starts their command if they have one. Throws a FatalError. */
export async function createHttpTransport(
  settings: ServerSettings,
  options: ConnectOptions,
  deadline: Deadline,
  login: TokenSource | undefined,
): Promise<HttpTransport> {
  const { command, args, cwd, env, withheld } = settings;
  const { copyLog, onStderr } = options;
  const endpoint = new Endpoint(settings, login);
  // Whatever listens there already would be tested in place of the command.
  if (command !== undefined && (await listens(endpoint.url, timeLeft(deadline), deadline.signal))) {
    throw unavailable({
      message: `cannot start the server: something else already listens on ${endpoint.url.host}`,
      hint: "stop that, or write <<port>> in the command and the url to get a free port",
    });
  }
  const child =
    command === undefined ? undefined : new Child([command, ...args], { cwd, env, withheld, copyLog, onStderr });
  const Transport = settings.transport === "sse" ? SseTransport : StreamableHttpTransport;
  return new Transport({ endpoint, child, deadline }, options);
}
