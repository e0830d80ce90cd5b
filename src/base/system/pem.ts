import type { KeyObject, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { lazy } from "../lazy.ts";
import { type Place, ProblemError } from "../problem.ts";
import { reasonOf } from "./errno.ts";

const crypto = lazy((): typeof import("node:crypto") => require("node:crypto"));

/** A file that a rondo names under `key`. */
export interface PemFile {
  readonly key: string;
  readonly path: string;
  readonly place: Place | undefined;
}

export function pemProblem({ key, path, place }: PemFile, what: string, hint?: string): ProblemError {
  return new ProblemError({ message: `the ${key} file ${path} ${what}`, place, hint });
}

function textOf(file: PemFile): string {
  // A key in place of its file's name must not be quoted.
  if (file.path.includes("-----BEGIN"))
    throw new ProblemError({ message: `${file.key} must name a file, and not hold its text`, place: file.place });
  try {
    return readFileSync(file.path, "utf8");
  } catch (error) {
    throw pemProblem(file, `cannot be read: ${reasonOf(error)}`);
  }
}

/** All the certificates in the file as one text, and the first of them parsed. */
export function readCertificates(file: PemFile): { readonly pem: string; readonly first: X509Certificate } {
  const blocks = textOf(file).match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? [];
  let parsed: X509Certificate[];
  try {
    parsed = blocks.map((block) => new (crypto().X509Certificate)(block));
  } catch {
    throw pemProblem(file, "holds a damaged certificate");
  }
  if (!parsed[0]) throw pemProblem(file, "holds no certificate in PEM form");
  return { pem: blocks.join("\n"), first: parsed[0] };
}

/** The key as PKCS #8, whichever PEM form the file has; parsed; and as it is written there. */
export function readPrivateKey(file: PemFile): {
  readonly pem: string;
  readonly parsed: KeyObject;
  readonly written: string;
} {
  const [written = ""] = /-----BEGIN ([A-Z ]*PRIVATE KEY)-----.*?-----END \1-----/s.exec(textOf(file)) ?? [];
  if (/[ ,]ENCRYPTED\s/.test(written))
    throw pemProblem(file, "is encrypted", "write it without its passphrase, with openssl pkey");
  try {
    const parsed = crypto().createPrivateKey(written);
    return { pem: parsed.export({ type: "pkcs8", format: "pem" }).toString(), parsed, written };
  } catch {
    throw pemProblem(file, "holds no private key in PEM form");
  }
}
