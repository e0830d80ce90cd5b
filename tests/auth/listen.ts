import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";

/** Listens on 127.0.0.1, with TLS if its options are given. `await using` stops it. */
export async function listen(tls) {
  const http = tls ? createSecureServer(tls) : createServer();
  await once(http.listen(0, "127.0.0.1"), "listening");
  const stop = async () => {
    http.close();
    http.closeAllConnections();
  };
  return { http, origin: `http${tls ? "s" : ""}://127.0.0.1:${http.address().port}`, [Symbol.asyncDispose]: stop };
}
