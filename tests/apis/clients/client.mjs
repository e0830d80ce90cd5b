// Usage: client.mjs CLIENT URL...   Prints a line for each URL: the status and the body, or "failed".
import { execFileSync } from "node:child_process";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";

const fetching = (fetch) => async (url) => {
  const response = await fetch(url);
  return `${response.status} ${await response.text()}`;
};

const clients = {
  fetch: () => fetching(fetch),
  "node-fetch": async () => fetching((await import("node-fetch")).default),
  http: () => async (url) => {
    const { get } = url.startsWith("https:") ? https : http;
    const response = await new Promise((resolve, reject) => get(url, resolve).on("error", reject));
    return `${response.statusCode} ${await text(response)}`;
  },
  async axios() {
    const { default: axios } = await import("axios");
    return (url) => axios.get(url, { validateStatus: null }).then(({ status, data }) => `${status} ${data}`);
  },
  child: () => async (url) => String(execFileSync(process.execPath, [process.argv[1], "fetch", url])),
};

const [name, ...urls] = process.argv.slice(2);
const get = await clients[name]();
for (const url of urls) {
  const line = await get(url).catch((error) => console.error(url, error.message, error.cause?.message));
  console.log(line?.trim() ?? "failed");
}
