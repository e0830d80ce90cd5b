import { lazy } from "../../base/lazy.ts";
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
