import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { folder } from "../support/folder.ts";
import { refrain } from "../support/refrain.ts";
import { playRondo, read } from "../support/rondos.ts";
import { clientOf, KEYS, startIssuer } from "./issuer.ts";
import { allText, GET_ORDER, KINDS, rondoFor, startShop } from "./shop.ts";

/** Two authorities. `ca` signs `server` and `ci`, and `other` signs `stranger`. */
function makeCertificates() {
  const cwd = folder();
  const make = (name, authority) => {
    const signed = authority && ["-CA", `${authority}.pem`, "-CAkey", `${authority}.key`];
    const leaf = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"];
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    const words = [
      "req",
      "-x509",
      ...key,
      "-out",
      `${name}.pem`,
      "-subj",
      `/CN=${name}`,
      ...(signed ? [...signed, ...leaf] : []),
    ];
    const { success, stderr } = Bun.spawnSync(["openssl", ...words], { cwd });
    if (!success) throw new Error(`openssl failed: ${stderr}`);
  };
  for (const [name, authority] of [["ca"], ["other"], ["server", "ca"], ["ci", "ca"], ["stranger", "other"]])
    make(name, authority);
  Bun.spawnSync(["openssl", "pkey", "-in", "ci.key", "-aes256", "-passout", "pass:unused", "-out", "locked.key"], {
    cwd,
  });
  return Object.fromEntries(readdirSync(cwd).map((name) => [name, readFileSync(join(cwd, name), "utf8")]));
}

const files = makeCertificates();
const PRIVATE = { cert: files["server.pem"], key: files["server.key"] };
const MUTUAL = { ...PRIVATE, ca: files["ca.pem"], requestCert: true, rejectUnauthorized: true };
const CI = { ca: "ca.pem", cert: "ci.pem", key: "ci.key" };

test.each(KINDS)("mutual TLS reaches a %s server and its issuer", async (kind) => {
  await using issuer = await startIssuer({ tls: MUTUAL });
  await using shop = await startShop({ kind, issuer, tls: MUTUAL });
  const run = await playRondo(rondoFor({ ...shop.settings, auth: clientOf(issuer), tls: CI }, GET_ORDER), { files });
  expect(run.code).toBe(0);
});

test("each row shows its own certificate, and no row borrows another's connection", async () => {
  await using shop = await startShop({ tls: MUTUAL });
  const tls = { ca: "ca.pem", cert: "<<cert>>", key: "<<key>>" };
  const table = "who,cert,key\nci,ci.pem,ci.key\nnobody,,\nstranger,stranger.pem,stranger.key\nagain,ci.pem,ci.key\n";
  const run = await playRondo(rondoFor({ url: shop.url, tls }, GET_ORDER), { files, table });
  expect(run.statuses).toEqual(["passed", "errored", "errored", "passed"]);
  expect(run.stdout).toContain("client certificate");
});

test("a private authority is not trusted unless it is named", async () => {
  await using shop = await startShop({ tls: PRIVATE });
  const run = await playRondo(rondoFor({ url: shop.url, tls: { ca: "other.pem" } }, GET_ORDER), { files });
  expect(run.code).toBe(3);
  expect(allText(run)).toContain("to trust a private authority");
});

test("ca adds to the authorities that are trusted already", async () => {
  await using shop = await startShop({ tls: PRIVATE });
  const env = { NODE_EXTRA_CA_CERTS: "ca.pem" };
  const run = await playRondo(rondoFor({ url: shop.url, tls: { ca: "other.pem" } }, GET_ORDER), { files, env });
  expect(run.code).toBe(0);
});

test("files are relative to the rondo", async () => {
  await using shop = await startShop({ tls: PRIVATE });
  const rondo = rondoFor({ url: shop.url, tls: { ca: "ca.pem" } }, GET_ORDER);
  const run = await refrain(["in/t.rondo.yaml"], { files: { "in/t.rondo.yaml": rondo, "in/ca.pem": files["ca.pem"] } });
  expect(run.code).toBe(0);
});

test("a key is a secret", async () => {
  await using shop = await startShop({ tls: MUTUAL });
  const [, line] = files["ci.key"].split("\n");
  const step = { tool: "get_order", args: { id: 7, note: "<<env.PASTED>>" } };
  const run = await playRondo(rondoFor({ url: shop.url, tls: CI }, step), {
    files,
    env: { PASTED: line },
    args: ["--trace"],
  });
  expect(run.stderr).toContain('"note":"***"');
});

describe("before any connection", () => {
  const url = "https://127.0.0.1:<<port>>/mcp";
  const issuer = "https://127.0.0.1:<<port>>";
  const signer = { issuer: "https://127.0.0.1", client_id: "signer" };

  test.each([
    [{ tls: { ca: "gone.pem" } }, "the ca file gone.pem cannot be read: no such file or directory"],
    [{ tls: { ca: "ci.key" } }, "the ca file ci.key holds no certificate in PEM form"],
    [{ tls: { cert: "ci.pem" } }, "cert needs its key"],
    [{ tls: { cert: "ci.pem", key: "ci.pem" } }, "the key file ci.pem holds no private key in PEM form"],
    [{ tls: { cert: "ci.pem", key: "stranger.key" } }, "the key file stranger.key is not the key of ci.pem"],
    [{ tls: { cert: "ci.pem", key: "locked.key" } }, "the key file locked.key is encrypted"],
    [{ auth: { client_id: "ci", client_secret: "x" } }, "auth needs an issuer or a command"],
    [{ auth: { issuer, client_secret: "x" } }, "auth needs a client_id"],
    [{ auth: { issuer, client_id: "ci" } }, "auth needs a client_secret, a private_key or a refresh_token"],
    [{ auth: { ...signer, issuer: "login.test" } }, "issuer must be an http or https URL"],
    [{ auth: { ...signer, client_secret: "<<env.EMPTY>>" } }, 'client_secret is empty for the client "signer"'],
    [
      { auth: { ...signer, client_secret: "x", private_key: "ec.pem" } },
      "a client_secret or a private_key, and not both",
    ],
    [{ auth: { ...signer, private_key: "ec.pem", algorithm: "RS256" } }, "holds a key that cannot sign with RS256"],
    [{ auth: { ...signer, private_key: "ec.pem", algorithm: "HS256" } }, "algorithm must be RS256"],
    [{ auth: { ...signer, private_key: "<<env.PASTED>>" } }, "private_key must name a file, and not hold its text"],
    [{ auth: { command: ["vault"], scope: "read" } }, "scope has no effect beside command"],
    [{ auth: { command: ["vault"] }, headers: { authorization: "x" } }, "cannot both give the token"],
    [{ auth: { command: ["vault"] }, url: undefined, command: "node" }, "auth has no effect on a server without a url"],
  ])("%j is refused, with its place", async (settings, message) => {
    const env = { EMPTY: "", PASTED: KEYS["ec.pem"] };
    const run = await playRondo(rondoFor({ url, ...settings }, GET_ORDER), { files: { ...files, ...KEYS }, env });
    expect(run.code).toBe(2);
    expect(run.stderr).toContain(message);
    expect(run.stderr).toContain("t.rondo.yaml:1:");
  });

  test.each([
    ["a fixed key", { tls: CI }, "ci.key"],
    ["a key of a run that stops at a mistake", { tls: CI, headers: { a: "<<missing>>" } }, "ci.key"],
    ["a row's key", { auth: { ...signer, private_key: "<<file>>" } }, "stranger.key"],
  ])("no report replaces %s", async (_, settings, file) => {
    const rondo = rondoFor({ url, ...settings }, { ...GET_ORDER, args: { id: "<<file>>" } });
    const all = { ...files, "t.rondo.yaml": rondo, "t.csv": "file\nci.key\nstranger.key\n" };
    const run = await refrain(["t.rondo.yaml", "--data", "t.csv", "--report", `json=${file}`], { files: all });
    expect(run.code).toBe(2);
    expect(read(run, file)).toBe(files[file]);
  });
});
