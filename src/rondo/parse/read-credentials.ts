import { ALGORITHMS } from "../../mcp/credentials.ts";
import { ProblemError } from "../../model/problem.ts";
import { mistake } from "../../yaml/node.ts";
import { choiceOf, described, listOf, mapped, type Reader, record } from "../../yaml/readers.ts";
import { setting, template } from "../../yaml/template-readers.ts";
import type { AuthPlan, TlsPlan } from "../plan.ts";

function asIssuer(text: string): string {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && !(url.search || url.hash || url.username)) return text.trim();
  throw new ProblemError({ message: `issuer must be an http or https URL with no user or query, not "${text}"` });
}

const algorithm = setting((word) => (word.trim() === "" ? undefined : choiceOf("algorithm", ALGORITHMS, word.trim())));

const authFields = {
  issuer: described("The URL of the OAuth issuer. No other gets the credentials.", setting(asIssuer)),
  client_id: described("The client to log in as. A row in which it is blank sends no token.", template),
  client_secret: described("The client's secret.", template),
  private_key: described("A PEM file with the key that signs the client's assertion.", template),
  algorithm: described(`How private_key signs: ${ALGORITHMS.join(", ")}.`, algorithm),
  refresh_token: described("Gets tokens for the user who once logged in.", template),
  scope: described("The scopes to ask for, with spaces between them.", template),
  command: described("A program and its arguments. Its output is the token.", listOf(template)),
};

export const auth: Reader<AuthPlan> = mapped(record("auth", authFields), ({ values, node, blame }) => {
  const { command, issuer, client_id, ...others } = values;
  if (command) {
    const [other] = Object.keys(values).filter((key) => key !== "command");
    if (other) throw blame(other, `${other} has no effect beside command, which gives the token itself`);
    if (command.length === 0) throw blame("command", "command is empty");
    return { command };
  }
  if (!issuer) {
    const hint = "name the issuer, so that the server cannot choose who gets the credentials";
    throw mistake(node, "auth needs an issuer or a command", hint);
  }
  if (!client_id) throw mistake(node, "auth needs a client_id");
  const { client_secret, private_key, refresh_token } = others;
  if (!client_secret && !private_key && !refresh_token)
    throw mistake(node, "auth needs a client_secret, a private_key or a refresh_token");
  if (client_secret?.isLiteral && private_key?.isLiteral)
    throw blame("private_key", "a client has a client_secret or a private_key, and not both");
  if (others.algorithm && !private_key) throw blame("algorithm", "algorithm has no effect without a private_key");
  return { issuer, client_id, ...others };
});

const tlsFields = {
  ca: described("A PEM file of further authorities to trust.", template),
  cert: described("A PEM file with the client's certificate, for mutual TLS.", template),
  key: described("A PEM file with that certificate's private key.", template),
};

export const tls: Reader<TlsPlan> = mapped(record("tls", tlsFields), ({ values, node, blame }) => {
  if (node.entries.size === 0) throw mistake(node, "tls needs a ca, or a cert and its key");
  if (values.cert && !values.key) throw blame("cert", "cert needs its key");
  if (values.key && !values.cert) throw blame("key", "key needs its cert");
  return values;
});
