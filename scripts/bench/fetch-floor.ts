// The least that any runner could do over HTTP: a bare `fetch` loop, with no SDK, table or report.
const [count, url] = process.argv.slice(2) as [string, string];
const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };

for (let id = 1; id <= Number(count); id++) {
  const message = `hello ${id}`;
  const params = { name: "echo", arguments: { message } };
  const body = JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params });
  const response = await fetch(url, { method: "POST", headers, body });
  const { result } = (await response.json()) as { result: { content: { text: string }[] } };
  if (result.content[0]?.text !== message) throw new Error(`call ${id} was answered wrongly`);
}

export {};
