import { lazy } from "../../base/lazy.ts";
import { ProblemError } from "../../base/problem.ts";
import { quoteValue } from "../../base/quote.ts";
import type { TlsSettings } from "../credentials.ts";

const LOOPBACK = /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

export function isLoopback({ hostname }: URL): boolean {
  return LOOPBACK.test(hostname);
}

/** One HTTP request, with no redirect followed. */
export type SendRequest = (url: URL, init: RequestInit) => Promise<Response>;

/** The authorities that are trusted by default, with those of NODE_EXTRA_CA_CERTS. */
const usualAuthorities = lazy((): string[] => require("node:tls").getCACertificates("default"));

/** The way out for every request, to a server or to its issuer. */
export function sender(settings: TlsSettings | undefined): SendRequest {
  // Bun would trust `ca` alone, but a server and its issuer seldom have the same authority.
  const tls = settings && { ...settings, ca: settings.ca && [settings.ca, ...usualAuthorities()].join("\n") };
  return (url, init) => {
    // Bun would send even a loopback request through HTTP_PROXY, and would give up a silent one after five minutes.
    const proxy = isLoopback(url) ? false : undefined;
    return fetch(url, { ...init, proxy, tls, timeout: false, redirect: "manual" } as RequestInit);
  };
}

export function asHttpUrl(text: string): string {
  if (/^https?:$/.test(URL.parse(text)?.protocol ?? "")) return text;
  throw new ProblemError({ message: `url must start with http:// or https://, not ${quoteValue(text)}` });
}
