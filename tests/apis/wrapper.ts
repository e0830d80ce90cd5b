import { createServer } from "node:http";
import { playRondo, script } from "../support/rondos.ts";

/** A server that wraps the API at $API, as most do. `send` makes the requests that its arguments describe, in turn. */
export const WRAPPER = script(() => {
  const once = async ({ method, path, json, form, body, headers = {}, givesUp }) => {
    if (givesUp) {
      const request = (await import("node:http")).get(process.env.API + path, { agent: false });
      await new Promise((resolve) => request.on("error", resolve).on("finish", () => request.destroy()));
      throw new DOMException("", "TimeoutError");
    }
    const content = json === undefined ? (form ? new URLSearchParams(form) : body) : JSON.stringify(json);
    const url = path.startsWith("/") ? process.env.API + path + (process.env.SUFFIX ?? "") : path;
    const response = await fetch(url, { method, body: content, headers, redirect: "manual" });
    const shown = ["link", "x-page"].flatMap((name) => response.headers.get(name) ?? []);
    return [response.status, ...shown, await response.text()].join(" ").trim();
  };
  const failure = (error) => ({ isError: true, content: [{ type: "text", text: `failed: ${error.name}` }] });
  let token = null;
  return {
    send: {
      async run({ each, ...only }) {
        const answers = [];
        for (const request of each ?? [only]) answers.push(await once(request).catch(failure));
        return answers.find(({ isError }) => isError) ?? answers.join("\n");
      },
    },
    quiet: { run: () => "nothing sent" },
    // It answers first, and sends its request as it is stopped.
    later: { run: ({ path }) => void process.stdin.prependOnceListener("end", () => once({ path })) ?? "later" },
    // It fetches a token once, for all its calls.
    private: {
      async run(request) {
        token ??= JSON.parse(
          (await once({ method: "POST", path: "/token", form: { client_secret: process.env.CLIENT_SECRET } })).slice(4),
        ).access_token;
        return once({ ...request, headers: { authorization: `Bearer ${token}` } });
      },
    },
    env: { run: ({ name }) => process.env[name] ?? "unset" },
  };
});

export const wrapperOf = (env = {}, more = {}) =>
  `server: ${JSON.stringify({ command: "node", args: ["server.mjs"], env: { API: "<<apis.shop.url>>", ...env }, ...more })}\n`;

export const playApi = (rondo, options = {}) =>
  playRondo(/^server:/m.test(rondo) ? rondo : wrapperOf() + rondo, { server: WRAPPER, ...options });

/** A real API to record from. `answer` gets `{ method, url, headers, body }`, and gives `{ status, headers, json, body }`. */
export async function realApi(answer) {
  const seen = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    seen.push({ method, url, headers, body: Buffer.concat(await Array.fromAsync(request)).toString() });
    const { status = 200, json, body = JSON.stringify(json), headers: own } = answer(seen.at(-1));
    response.writeHead(status, { "content-type": "application/json", "x-request-id": crypto.randomUUID(), ...own });
    response.end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, seen, [Symbol.dispose]: () => server.close().closeAllConnections() };
}
