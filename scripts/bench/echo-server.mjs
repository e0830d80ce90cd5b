// The echo server over stdio. It answers after `ms`, or after so many `rounds` of hashing, where those are given.
// A `log` goes to stderr, and a `note` into a notification.
import { resultOf } from "./echo-results.mjs";

let unfinished = "";
process.stdin.setEncoding("utf8").on("data", (chunk) => {
  const lines = (unfinished + chunk).split("\n");
  unfinished = lines.pop();
  let replies = "";
  for (const line of lines) {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) continue;
    // Loaded only here, so that it adds nothing to the start that other parts measure.
    if (params?.arguments?.rounds)
      process.getBuiltinModule("node:crypto").pbkdf2Sync("", "", params.arguments.rounds, 32, "sha256");
    if (params?.arguments?.log) process.stderr.write(`${params.arguments.log}\n`);
    if (params?.arguments?.note) {
      const note = { level: "info", data: params.arguments.note };
      replies += `${JSON.stringify({ jsonrpc: "2.0", method: "notifications/message", params: note })}\n`;
    }
    const reply = `${JSON.stringify({ jsonrpc: "2.0", id, result: resultOf(method, params) })}\n`;
    if (params?.arguments?.ms) setTimeout(() => process.stdout.write(reply), params.arguments.ms);
    else replies += reply;
  }
  if (replies) process.stdout.write(replies);
});
