import type { CookieJar } from "tough-cookie";
import { badInput } from "../../base/fatal.ts";
import { ProblemError } from "../../base/problem.ts";
import { LONGEST_TIMER_MS, within } from "../../base/system/wait.ts";
import type { ServerSettings } from "../session.ts";
import { type SendRequest, sender } from "./network.ts";

const MOST_REDIRECTS = 5;

export interface Fetch {
  readonly method: "GET" | "POST" | "DELETE";
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly signal: AbortSignal;
}

/** A login, as requests see it. */
export interface TokenSource {
  /** A promise only while a token is being fetched. That rejects with a ProblemError. */
  current(): string | Promise<string>;
  /** Has the next `current` fetch another, unless this one has been replaced already. It takes the 401's headers. */
  discard(token: string, refusal: Headers): void;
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

/** A renewal serves other requests too, so it goes on when this one is given up. */
async function tokenFor(login: TokenSource, signal: AbortSignal): Promise<string> {
  const token = login.current();
  if (typeof token !== "string") await within(LONGEST_TIMER_MS, Promise.allSettled([token]), signal);
  signal.throwIfAborted();
  return token;
}

/** A server's URL, with the user's headers, the token and one session's cookies. They go to that origin and no other. */
export class Endpoint {
  readonly url: URL;
  readonly #headers: Headers;
  readonly #cookies = new Cookies();
  readonly #send: SendRequest;

  constructor(
    { url = "", headers, tls }: ServerSettings,
    readonly login?: TokenSource,
  ) {
    const parsed = URL.parse(url);
    if (!parsed || !/^https?:$/.test(parsed.protocol)) {
      throw badInput({ message: `the server's url is not an http or https URL: ${url}` });
    }
    this.url = parsed;
    this.#headers = checkedHeaders(headers);
    this.#send = sender(tls);
  }

  /** After a 401 the token is renewed, and the request sent once more. Rejects where no response comes. */
  async fetch({ headers: own, ...request }: Fetch, url: URL = this.url): Promise<Response> {
    const headers = new Headers(this.#headers);
    for (const [name, value] of Object.entries(own ?? {})) headers.set(name, value);
    const { login } = this;
    if (!login) return this.#follow(request, headers, url);
    const sendWith = (token: string): Promise<Response> => {
      headers.set("authorization", `Bearer ${token}`);
      return this.#follow(request, headers, url);
    };
    const token = await tokenFor(login, request.signal);
    const response = await sendWith(token);
    if (response.status !== 401) return response;
    await response.body?.cancel();
    login.discard(token, response.headers);
    return sendWith(await tokenFor(login, request.signal));
  }

  /** Follows the redirects that keep the method and the origin. */
  async #follow(request: Omit<Fetch, "headers">, headers: Headers, url: URL): Promise<Response> {
    let target = url;
    for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
      const response = await this.#send(target, { ...request, headers: this.#cookies.addedTo(headers, target) });
      this.#cookies.keep(response, target);
      const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
      if (!location) return response;
      await response.body?.cancel();
      target = this.#redirected(new URL(location, target), request.method === "GET" || response.status >= 307);
    }
    throw new ProblemError({ message: `the server redirected more than ${MOST_REDIRECTS} times` });
  }

  #redirected(target: URL, keepsMethod: boolean): URL {
    if (keepsMethod && target.origin === this.url.origin) return target;
    const why = keepsMethod
      ? "which is another origin and gets none of our headers"
      : "in a way that drops the request";
    throw new ProblemError({
      message: `the server redirected to ${target}, ${why}`,
      hint: "if that is the MCP server, give its URL instead",
    });
  }
}

/** The cookies of one session. Most servers set none, so the library loads with the first. */
class Cookies {
  #jar?: CookieJar;

  keep({ headers }: Response, url: URL): void {
    for (const cookie of headers.getSetCookie()) {
      this.#jar ??= new (require("tough-cookie").CookieJar)() as CookieJar;
      this.#jar.setCookieSync(cookie, url.href, { ignoreError: true });
    }
  }

  /** The headers with the cookies for this URL. Those that the user gave stay, unless the server has set them anew. */
  addedTo(headers: Headers, url: URL): Headers {
    const cookies = this.#jar?.getCookiesSync(url.href);
    if (!cookies?.length) return headers;
    const isReplaced = (pair: string): boolean => cookies.some(({ key }) => pair.startsWith(`${key}=`));
    const given = (headers.get("cookie") ?? "").split(/; */).filter((pair) => pair !== "" && !isReplaced(pair));
    const added = new Headers(headers);
    added.set("cookie", [...given, ...cookies.map((cookie) => cookie.cookieString())].join("; "));
    return added;
  }
}
