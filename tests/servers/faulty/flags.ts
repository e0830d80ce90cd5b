import { parseArgs } from "node:util";

const on = { type: "boolean" };
const value = { type: "string" };

export const { values: flags } = parseArgs({
  options: {
    /** Serves Streamable HTTP on this port, in place of stdio. */
    http: value,
    /** Speaks 2026-07-28, and refuses `initialize`. */
    modern: on,
    /** Appends a line to this file for its start (`pid N`) and for each message (its method). */
    log: value,
    "exit-at-start": on,
    /** Exits at start if this file exists, and else makes it: a server that starts only once. */
    "start-once": value,
    /** Never responds to anything. */
    mute: on,
    /** Prints a line to stdout as it starts. */
    banner: on,
    /** Outlives the end of its input, and SIGTERM. */
    stubborn: on,
    /** `each` puts every entry on its own page; `endless` and `repeat` never come to the last. */
    pages: value,
    /** Lists entries that are not tools among its tools. */
    "bad-tools": on,
    "no-tools": on,
    /** Responds to `initialize` with this protocol version. */
    version: value,
    /** Responds to every HTTP request with this status. */
    status: value,
    /** Responds with 401 without this bearer token. */
    token: value,
    /** Redirects requests for /mcp to this address. */
    redirect: value,
  },
});
