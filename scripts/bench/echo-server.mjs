// The echo server over stdio. It answers after `ms`, where that is given.
import { resultOf } from "./echo-results.mjs";

let unfinished = "";
process.stdin.setEncoding("utf8").on("data", (chunk) => {
  const lines = (unfinished + chunk).split("\n");
  unfinished = lines.pop();
  let replies = "";
  for (const line of lines) {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) continue;
    const reply = `${JSON.stringify({ jsonrpc: "2.0", id, result: resultOf(method, params) })}\n`;
    if (params?.arguments?.ms) setTimeout(() => process.stdout.write(reply), params.arguments.ms);
    else replies += reply;
  }
  if (replies) process.stdout.write(replies);
});
