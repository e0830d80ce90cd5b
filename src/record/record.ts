import type { Notify } from "../model/event.ts";
import { badInput, Exit } from "../model/fatal.ts";
import { filesAmong } from "../rondo/inputs.ts";
import { realPath } from "../system/files/inputs.ts";
import { Conversation } from "./conversation.ts";
import { Recording } from "./recording.ts";
import { relay, type ServerExit } from "./relay.ts";
import { RondoText } from "./rondo-text.ts";

export interface RecordOptions {
  readonly withResults: boolean;
  readonly force: boolean;
  readonly notify: Notify;
}

/** Relays between the host and the server until that ends, and keeps the rondo up to date meanwhile. */
export async function recordRondo(
  file: string,
  command: readonly string[],
  options: RecordOptions,
): Promise<ServerExit> {
  if (options.force && filesAmong(command).map(realPath).includes(realPath(file)))
    throw badInput({ message: `--force would overwrite ${file}, which the server's command names` });
  const text = new RondoText(command, options.withResults);
  const conversation = new Conversation(() => recording.saveSoon());
  const recording: Recording = new Recording(file, options.force, () => text.of(conversation), options.notify);
  const exit = await relay(command, {
    fromHost: (message) => conversation.fromHost(message),
    fromServer: (message) => conversation.fromServer(message),
    onSignal: () => recording.save(),
  });
  // A call that never got its response is noted too.
  if (conversation.calls.some(({ response }) => !response)) recording.saveSoon();
  recording.save();
  return recording.hasFailed && exit === Exit.ok ? Exit.unavailable : exit;
}
