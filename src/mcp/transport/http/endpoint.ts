import { badInput } from "../../../model/fatal.ts";
import type { Problem } from "../../../model/problem.ts";
import type { ServerSettings } from "../../session.ts";

const LOOPBACK = /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;
const MOST_REDIRECTS = 5;

/** A failure of an HTTP request, with the problem to show for it. */
export class HttpError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export interface Fetch {
  readonly method: "GET" | "POST" | "DELETE";
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly signal: AbortSignal;
}

function checkedHeaders(headers: ServerSettings["headers"]): Headers {
  const checked = new Headers();
  for (const [name, value] of Object.entries(headers)) {
    try {
      checked.set(name, value);
    } catch {
      const hint = "a header holds no line break, and no letter beyond Latin-1";
      throw badInput({ message: `the header "${name}" has a name or value that HTTP does not allow`, hint });
    }
  }
  return checked;
}

/** A server's URL and the user's headers, which go to that origin and no other. */
export class Endpoint {
  readonly url: URL;
  readonly #headers: Headers;

  constructor({ url = "", headers }: ServerSettings) {
    const parsed = URL.parse(url);
    if (!parsed || !/^https?:$/.test(parsed.protocol)) {
      throw badInput({ message: `the server's url is not an http or https URL: ${url}` });
    }
    this.url = parsed;
    this.#headers = checkedHeaders(headers);
  }

  /** Follows the redirects that keep the method and the origin. Rejects where no response comes. */
  async fetch({ headers: own, ...request }: Fetch, url: URL = this.url): Promise<Response> {
    const headers = new Headers(this.#headers);
    for (const [name, value] of Object.entries(own ?? {})) headers.set(name, value);
    // Bun would send even a loopback request through HTTP_PROXY, and would give up a silent one after five minutes.
    const proxy = LOOPBACK.test(url.hostname) ? false : undefined;
    const init = { ...request, headers, proxy, timeout: false, redirect: "manual" } as RequestInit;
    let target = url;
    for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
      const response = await fetch(target, init);
      const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
      if (!location) return response;
      await response.body?.cancel();
      target = this.#redirected(new URL(location, target), request.method === "GET" || response.status >= 307);
    }
    throw new HttpError({ message: `the server redirected more than ${MOST_REDIRECTS} times` });
  }

  #redirected(target: URL, keepsMethod: boolean): URL {
    if (keepsMethod && target.origin === this.url.origin) return target;
    const why = keepsMethod
      ? "which is another origin and gets none of our headers"
      : "in a way that drops the request";
    throw new HttpError({
      message: `the server redirected to ${target}, ${why}`,
      hint: "if that is the MCP server, give its URL instead",
    });
  }
}
