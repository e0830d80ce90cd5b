// Wraps the API whose URL is its argument. `echo` gives the name of the item that its message numbers.
import { createInterface } from "node:readline";
import { resultOf } from "./echo-results.mjs";

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  if (method === "tools/call") {
    const response = await fetch(`${process.argv[2]}/items/${params.arguments.message}`);
    params.arguments.message = (await response.json()).name;
  }
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result: resultOf(method, params) })}\n`);
});
