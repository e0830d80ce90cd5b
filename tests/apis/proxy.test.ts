import { afterEach, describe, expect, test } from "bun:test";
import { EventEmitter, once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { startProxy } from "../../src/apis/proxy.ts";
import { lazy } from "../../src/base/lazy.ts";
import { folder } from "../support/folder.ts";

const ORIGINS = ["https://api.test", "https://api.test:8443", "http://plain.test", "http://plain.test:8080"];
const FAULTS = {
  "/close": (request) => request.socket.destroy(),
  "/cut": (request, response) =>
    response.writeHead(200, { "content-length": 9 }).write("cut", () => request.socket.destroy()),
  "/hang": () => {},
};

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((close) => close())));

/** A proxy whose origins answer with the URL that they were asked for. */
async function proxied(inherited = {}) {
  const seen = Object.assign(new EventEmitter(), { others: [], distrusted: [], sockets: new Set() });
  const listenerOf = (origin) => (request, response) => {
    seen.sockets.add(request.socket);
    seen.emit("request", response);
    if (FAULTS[request.url]) FAULTS[request.url](request, response);
    else response.end(origin + request.url);
  };
  const proxy = await startProxy({
    origins: new Map(ORIGINS.map((origin) => [origin, listenerOf(origin)])),
    onOtherHost: ({ origin }) => seen.others.push(origin),
    onDistrust: (origin) => seen.emit("distrust", origin),
  });
  seen.on("distrust", (origin) => seen.distrusted.push(origin));
  opened.push(proxy.close);
  return { proxy, seen, env: { PATH: process.env.PATH, ...inherited, ...proxy.variablesFor(inherited) } };
}

function spawn(command, env) {
  const child = Bun.spawn(command, { env, stderr: "ignore" });
  opened.push(() => child.kill());
  return child;
}
const linesOf = async (child) => (await child.stdout.text()).trimEnd().split("\n");

const script = (name) => join(import.meta.dir, "clients", name);
const node = (client) => ["node", script("client.mjs"), client];

function python(client) {
  const works = (command) => Bun.which(command) && Bun.spawnSync([command, "-c", `import ${client}`]).success;
  const found = [process.env.REFRAIN_TEST_PYTHON, "python3"].filter(Boolean).find(works);
  if (!found) console.warn(`skipped: no Python with ${client}; name one in REFRAIN_TEST_PYTHON`);
  return found && (() => [found, script("client.py"), client]);
}

function go() {
  const found = Bun.which(process.env.REFRAIN_TEST_GO ?? "go");
  if (!found) return console.warn("skipped: no Go; name it in REFRAIN_TEST_GO");
  return lazy(() => {
    const built = join(folder(), "client");
    const build = Bun.spawnSync([found, "build", "-o", built, script("client.go")], {
      env: { ...process.env, CGO_ENABLED: "0" },
    });
    if (!build.success) throw new Error(String(build.stderr));
    return [built];
  });
}

const CLIENTS = [
  ...["fetch", "http", "node-fetch", "axios", "child"].map((client) => [`Node, ${client}`, () => node(client)]),
  ...["fetch", "http"].map((client) => [`Bun, ${client}`, () => [process.execPath, script("client.mjs"), client]]),
  ...["urllib", "requests", "httpx"].map((client) => [`Python, ${client}`, python(client)]),
  ["Go", go()],
];

for (const [name, command] of CLIENTS) {
  describe.skipIf(!command)(name, () => {
    test("reaches each origin and loopback, and no other host, whatever it inherits", async () => {
      const elsewhere = "http://inherited.test:3128";
      const { seen, env } = await proxied({
        https_proxy: elsewhere,
        ALL_PROXY: elsewhere,
        no_proxy: "*",
        NO_PROXY: "*",
      });
      const local = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("local") });
      opened.push(() => local.stop(true));
      const urls = ORIGINS.map((origin) => `${origin}/a%2Fb//c?d=%20&d=2`);
      const locals = ["127.0.0.1", "localhost"].map((host) => `http://${host}:${local.port}/`);
      const others = ["http://other.test", "https://other.test", "https://api.test:444", "http://api.test"];
      const lines = await linesOf(spawn([...command(), ...urls, ...locals, ...others], env));
      expect(lines).toEqual([
        ...urls.map((url) => `200 ${url}`),
        ...locals.map(() => "200 local"),
        ...others.map(() => expect.stringMatching(/^(403|failed)$/)),
      ]);
      expect(seen.others).toEqual(others);
      expect(seen.distrusted).toEqual([]);
    }, 120_000);

    test("sees a closed connection and a cut body", async () => {
      const { seen, env } = await proxied();
      const urls = ["https://api.test", "http://plain.test"].flatMap((origin) => [`${origin}/close`, `${origin}/cut`]);
      expect(await linesOf(spawn([...command(), ...urls, "https://api.test/"], env))).toEqual([
        ...urls.map(() => "failed"),
        "200 https://api.test/",
      ]);
      expect(seen.distrusted).toEqual([]);
    });

    test("is reported where it does not trust the authority", async () => {
      const { seen, env } = await proxied();
      const told = once(seen, "distrust");
      const distrusting = Object.entries(env).filter(([name]) => !/CERT|BUNDLE/.test(name));
      const child = spawn([...command(), "https://api.test:8443/"], Object.fromEntries(distrusting));
      expect(await linesOf(child)).toEqual(["failed"]);
      expect(await told).toEqual(["https://api.test:8443"]);
    });
  });
}

// Node 20's fetch goes straight to an origin's listener, and Bun's through the proxy.
describe.each([
  ["Node", node("fetch")],
  ["Bun", [process.execPath, script("client.mjs"), "fetch"]],
])("with %s", (_, command) => {
  describe.each(["https://api.test", "http://plain.test"])("at %s", (origin) => {
    async function hanging() {
      const { proxy, seen, env } = await proxied();
      const child = spawn([...command, `${origin}/hang`], env);
      const [response] = await once(seen, "request");
      return { proxy, child, response };
    }

    test("the listener sees the client give up", async () => {
      const { child, response } = await hanging();
      child.kill();
      await once(response, "close");
      expect(response.writableEnded).toBe(false);
    });

    test("closing ends a hanging request", async () => {
      const { proxy, child } = await hanging();
      await proxy.close();
      expect(await linesOf(child)).toEqual(["failed"]);
    });

    test("connections are kept alive", async () => {
      const { seen, env } = await proxied();
      const urls = Array.from({ length: 50 }, (_, index) => `${origin}/${index}`);
      expect(await linesOf(spawn([...command, ...urls], env))).toEqual(urls.map((url) => `200 ${url}`));
      expect(seen.sockets.size).toBeLessThan(3);
    });
  });
});

test.each([
  ["GET https://api.test/a/../b?%7e HTTP/1.1", /^HTTP\/1.1 200 .*https:\/\/api.test\/a\/..\/b\?%7e$/s],
  ["GET HTTPS://API.test:443?a HTTP/1.1", /^HTTP\/1.1 200 .*https:\/\/api.test\/\?a$/s],
  ["CONNECT plain.test:80 HTTP/1.1\r\nHost: plain.test\r\n\r\nGET /a HTTP/1.1", /200 .*http:\/\/plain.test\/a$/s],
  ["CONNECT other.test:443 HTTP/1.1", /^HTTP\/1.1 403 /],
  ["CONNECT api.test:port HTTP/1.1", /^HTTP\/1.1 400 /],
])("the proxy answers %j", async (request, reply) => {
  const { env } = await proxied();
  const socket = connect(Number(new URL(env.HTTP_PROXY).port), "127.0.0.1");
  socket.write(`${request}\r\nHost: api.test\r\nConnection: close\r\n\r\n`);
  expect(await text(socket)).toMatch(reply);
});

test("the preload leaves a plain connection that is not HTTP alone", async () => {
  const { env } = await proxied();
  const code = `require("net").connect({ host: "db.test", port: 5432, lookup: (host) => console.log("looked up", host) })`;
  expect(await linesOf(spawn(["node", "-e", code], env))).toEqual(["looked up db.test"]);
});

test("NODE_OPTIONS is added to, and a path with spaces and quotes works in it", async () => {
  const { TMPDIR = "" } = process.env;
  process.env.TMPDIR = join(folder({ 'a "b" c/file': "" }), 'a "b" c');
  const { env } = await proxied({ NODE_OPTIONS: "--title=kept" }).finally(() => Object.assign(process.env, { TMPDIR }));
  expect(env.SSL_CERT_FILE).toContain('a "b" c');
  const code = `fetch("https://api.test").then(({ status }) => console.log(status, process.title))`;
  expect(await linesOf(spawn(["node", "-e", code], env))).toEqual(["200 kept"]);
});

test("each bundle keeps what it named, and all proxies share one authority", async () => {
  const dir = folder({ node: "of Node", ssl: "of OpenSSL", curl: "of curl" });
  const authority = readFileSync((await proxied()).env.SSL_CERT_FILE, "utf8");
  const { env } = await proxied({
    NODE_EXTRA_CA_CERTS: join(dir, "node"),
    SSL_CERT_FILE: join(dir, "ssl"),
    CURL_CA_BUNDLE: join(dir, "curl"),
  });
  const bundles = [env.NODE_EXTRA_CA_CERTS, env.SSL_CERT_FILE, env.REQUESTS_CA_BUNDLE];
  expect(bundles.map((path) => readFileSync(path, "utf8"))).toEqual(
    ["of Node", "of OpenSSL", "of curl"].map((own) => authority + own),
  );
});

test("npm's proxy settings are replaced too", async () => {
  const { env } = await proxied({ npm_config_https_proxy: "http://inherited.test:3128" });
  expect(env.npm_config_https_proxy).toBe(env.HTTPS_PROXY);
});

test("its files hold no key, and go when it closes", async () => {
  const { proxy, env } = await proxied();
  const dir = dirname(env.SSL_CERT_FILE);
  const written = readdirSync(dir).map((name) => readFileSync(join(dir, name), "utf8"));
  expect(written.join("").match(/BEGIN [A-Z ]+/g)).toEqual(["BEGIN CERTIFICATE"]);
  await proxy.close();
  expect(existsSync(dir)).toBe(false);
});
