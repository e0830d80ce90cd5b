import { deserializeMessage, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { member, parseJson } from "../model/json.ts";
import { LineSplitter } from "../system/streams/lines.ts";

/** Undefined for a line that is no message. Only the arguments keep their digits, since the SDK reads the rest. */
function messageIn(line: string): JSONRPCMessage | undefined {
  try {
    const message = deserializeMessage(line);
    if (!("method" in message) || message.params?.arguments === undefined) return message;
    const exact = member(member(parseJson(line), "params"), "arguments");
    return { ...message, params: { ...message.params, arguments: exact } };
  } catch {
    return undefined;
  }
}

/** Our end of a host's stdio. The SDK's own transport would round a call's integers past 2^53. */
export class ExactStdioTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;

  async start(): Promise<void> {
    const onLine = (line: string): void => {
      const message = messageIn(line);
      if (message) this.onmessage?.(message);
    };
    // A call that is too large to read can get no answer, and the host would wait for ever.
    const lines = new LineSplitter(onLine, () => void this.close());
    process.stdin.on("data", (chunk: Buffer) => lines.push(chunk));
  }

  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((written) => process.stdout.write(serializeMessage(message), () => written()));
  }

  async close(): Promise<void> {
    process.stdin.destroy();
    this.onclose?.();
  }
}
