import type { CookieJar } from "tough-cookie";

/** The cookies of one session. Most servers set none, so the library loads with the first. */
export class Cookies {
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
