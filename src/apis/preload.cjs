// Node runs this file before a server's code, since Node 20 and most custom agents read no proxy variable.
const { subscribe } = require("node:diagnostics_channel");
const http = require("node:http");
const net = require("node:net");
const { proxy, origins } = require("./ports.json");

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0|\[::\])$/;

const addressOf = (host, port) => `${net.isIPv6(host) ? `[${host}]` : host || "localhost"}:${port || 80}`;

/** The addresses that a client of plain HTTP has asked for. Other plain connections, as to a database, are left alone. */
const plainHttp = new Set();
subscribe("undici:client:beforeConnect", ({ connectParams: { protocol, hostname, port } }) => {
  if (protocol === "http:") plainHttp.add(addressOf(hostname, port));
});
const { addRequest } = http.Agent.prototype;
http.Agent.prototype.addRequest = function (request, options, ...rest) {
  plainHttp.add(addressOf(options.host, options.port));
  return addRequest.call(this, request, options, ...rest);
};

/** The proxy has no certificate for another host, so the socket fails once the proxy has heard of it. */
function refuse(socket, address) {
  socket.connecting = true;
  http
    .request({ host: "127.0.0.1", port: proxy, method: "CONNECT", path: address, agent: false })
    .on("connect", (response, tunnel) => {
      tunnel.destroy();
      socket.destroy(new Error(`the proxy answered ${response.statusCode} for ${address}`));
    })
    .on("error", (error) => socket.destroy(error))
    .end();
  return socket;
}

// A TLS socket connects through this method too, and still checks the certificate against the name that was asked for.
const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
  // `net.connect` hands its arguments on as one array.
  const [options, listener] = args.flat();
  if (!options?.port || options.path) return connect.apply(this, args);
  const address = addressOf(options.host, options.port);
  if (!this.encrypted && !plainHttp.has(address)) return connect.apply(this, args);
  const url = `${this.encrypted ? "https" : "http"}://${address}`;
  const { hostname, origin } = URL.canParse(url) ? new URL(url) : {};
  if (LOOPBACK.test(hostname)) return connect.apply(this, args);
  if (this.encrypted && !origins[origin]) return refuse(this, address);
  return connect.call(this, { host: "127.0.0.1", port: origins[origin] ?? proxy }, listener);
};
