import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type RequestListener, type Server, STATUS_CODES } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { tempFolder } from "../base/system/files/temp.ts";
import { authorityPem, leafFor } from "./authority.ts";
import preload from "./preload.cjs" with { type: "text" };
import { watchUnreadable } from "./wire.ts";

export interface ProxyOptions {
  /** By `URL.origin` (http or https, any port). A listener gets the path and query as they were sent. */
  readonly origins: ReadonlyMap<string, RequestListener>;
  /** Told of each request or CONNECT to any other host, which has got a 403. */
  onOtherHost(origin: URL): void;
  /** Told where a client broke off the TLS handshake for one of `origins`, mostly for want of trust. */
  onDistrust(origin: string): void;
  onUnreadable?(): void;
}

export interface ApiProxy {
  /** The variables to lay over a server's environment. `env` is what it would have without them. */
  variablesFor(env: Readonly<Record<string, string | undefined>>): Record<string, string>;
  /** Ends all connections, hanging ones too, and removes its files. */
  close(): Promise<void>;
}

const HOST = "127.0.0.1";
/** Not every client reads a range, and httpx refuses to start on `[::1]`. */
const LOOPBACK = "localhost,127.0.0.1,127.0.0.0/8,::1";
const BUNDLES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];
/** npm sets these from its own settings, and some libraries prefer them to the usual ones. */
const NPM_PROXY = /^npm_config_(https?_)?proxy$/i;
const NO_TIMEOUTS = { requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0 };
const ABSOLUTE_FORM = /^(https?:\/\/[^/?#]*)\/?(.*)$/is;

const originOf = (url: string): string | undefined => URL.parse(url)?.origin;

/** A bundle that cannot be read gives a client no trust either. */
function bundleAt(path: string | undefined): string {
  try {
    return path ? readFileSync(path, "latin1") : "";
  } catch {
    return "";
  }
}

/** Each origin has a listener of its own. The proxy tunnels to it, and the preload sends Node straight there. */
export async function startProxy({ origins, onOtherHost, onDistrust, onUnreadable }: ProxyOptions): Promise<ApiProxy> {
  const folder = tempFolder();
  const servers: Server[] = [];
  const sockets = new Set<Duplex>();
  const ports = new Map<string, number>();

  function track(socket: Duplex): void {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => socket.destroy());
  }

  async function listen(server: Server): Promise<number> {
    servers.push(server.on("connection", track));
    watchUnreadable(server, () => onUnreadable?.());
    await once(server.listen(0, HOST), "listening");
    return (server.address() as AddressInfo).port;
  }

  /** The status for a request that names no known origin. */
  function refuse(origin: string | undefined): number {
    if (origin) onOtherHost(new URL(origin));
    return origin ? 403 : 400;
  }

  const forward: RequestListener = (request, response) => {
    // The preload sends plain HTTP for another host here as it is, in origin form.
    const [, base = `http://${request.headers.host ?? ""}`, rest] = ABSOLUTE_FORM.exec(request.url ?? "") ?? [];
    if (rest !== undefined) request.url = `/${rest}`;
    const origin = originOf(base);
    const listener = origins.get(origin ?? "");
    if (listener) listener(request, response);
    else response.writeHead(refuse(origin)).end();
  };

  function tunnel({ url = "" }: IncomingMessage, client: Duplex, head: Buffer): void {
    track(client);
    // A CONNECT names no scheme, and some clients tunnel plain HTTP too.
    const schemes = url.endsWith(":80") ? ["http", "https"] : ["https", "http"];
    const meant = schemes.map((scheme) => originOf(`${scheme}://${url}`));
    const port = meant.map((origin) => ports.get(origin ?? "")).find(Boolean);
    if (!port) {
      const status = refuse(meant[0]);
      client.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n`);
      return;
    }
    const inner = connect({ host: HOST, port, noDelay: true });
    track(inner);
    client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    inner.write(head);
    // What was sent before a close must still arrive, so each side is ended and not destroyed.
    client.on("close", () => inner.end()).pipe(inner);
    inner.on("close", () => client.end()).pipe(client);
  }

  let closed = false;
  for (const [origin, listener] of origins) {
    const { protocol, hostname } = new URL(origin);
    const server =
      protocol === "https:"
        ? createTlsServer({ ...NO_TIMEOUTS, ...(await leafFor(hostname)) }, listener)
        : createServer(NO_TIMEOUTS, listener);
    ports.set(origin, await listen(server.on("tlsClientError", () => closed || onDistrust(origin))));
  }
  const proxy = await listen(createServer(NO_TIMEOUTS, forward).on("connect", tunnel));

  function write(name: string, text: string): string {
    writeFileSync(join(folder.path, name), text);
    return join(folder.path, name);
  }
  write("ports.json", JSON.stringify({ proxy, origins: Object.fromEntries(ports) }));
  const preloading = `--require "${write("preload.cjs", preload).replace(/["\\]/g, "\\$&")}"`;
  const authority = await authorityPem();
  const bundles = new Map<string, string>();
  const bundleBeside = (path: string | undefined): string =>
    bundles.getOrInsertComputed(bundleAt(path), (own) => write(`bundle-${bundles.size}.pem`, `${authority}\n${own}`));

  return {
    variablesFor(env) {
      const url = `http://${HOST}:${proxy}`;
      const proxies = Object.entries({ HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: LOOPBACK });
      // Python's requests falls back on curl's variable.
      const named: typeof env = { ...env, REQUESTS_CA_BUNDLE: env.REQUESTS_CA_BUNDLE || env.CURL_CA_BUNDLE };
      return Object.fromEntries([
        ...proxies,
        ...proxies.map(([name, value]) => [name.toLowerCase(), value]),
        ...Object.keys(env).flatMap((name) => (NPM_PROXY.test(name) ? [[name, url]] : [])),
        ...BUNDLES.map((name) => [name, bundleBeside(named[name])]),
        // Bun runs no preload from NODE_OPTIONS, and its `node:http` reads the proxy variables only with this one.
        ["NODE_USE_ENV_PROXY", "1"],
        ["NODE_OPTIONS", `${preloading} ${env.NODE_OPTIONS ?? ""}`.trim()],
      ]);
    },
    async close() {
      closed = true;
      const stopped = servers.map((server) => new Promise((done) => server.close(done)));
      for (const socket of sockets) socket.destroy();
      await Promise.all(stopped);
      folder.remove();
    },
  };
}
