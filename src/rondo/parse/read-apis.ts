import { ignoredPaths } from "../../apis/comparable.ts";
import type { ApiPlan } from "../../apis/routes.ts";
import { apiRoutes } from "../../apis/routes.ts";
import { ProblemError } from "../../base/problem.ts";
import { quoteValue } from "../../base/quote.ts";
import { compiledAt } from "../../language/query/error.ts";
import type { Node } from "../../language/yaml/node.ts";
import { joined, mergedMaps, overlaid, placeOf } from "../../language/yaml/node.ts";
import type { Reader } from "../../language/yaml/readers.ts";
import { described, filledText, mapped, oneOrMany, record } from "../../language/yaml/readers.ts";
import { setting, template } from "../../language/yaml/template-readers.ts";
import { isLoopback } from "../../mcp/http/network.ts";
import { patternReader } from "../../steps/checks/api-request.ts";
import { keyedByName } from "./read-environment.ts";

function asAddress(key: string, mayHavePath: boolean): (text: string) => string | undefined {
  return (text) => {
    if (text.trim() === "") return undefined;
    const url = URL.parse(text.trim());
    if (!url || !/^https?:$/.test(url.protocol))
      throw new ProblemError({ message: `${key} must start with http:// or https://, not ${quoteValue(text)}` });
    if (url.search || url.hash || url.username || (!mayHavePath && url.pathname !== "/"))
      throw new ProblemError({
        message: `${key} may have no user${mayHavePath ? "" : ", path"} or query`,
        hint: `write ${url.origin}`,
      });
    if (key === "origin" && isLoopback(url))
      throw new ProblemError({
        message: "an origin cannot be on this machine, since loopback goes past the proxy",
        hint: "give the server <<apis.NAME.url>>, and to record from that address write upstream",
      });
    return url.href.replace(/\/$/, "");
  };
}

const ignored: Reader<string> = mapped(filledText, (name) => {
  compiledAt(undefined, ignoredPaths, name);
  return name;
});

const api: Reader<ApiPlan> = mapped(
  record("an API", {
    routes: described("Its answers. The first route that matches a request wins.", apiRoutes),
    origin: described("The fixed address at which the server looks for it.", setting(asAddress("origin", false))),
    recording: described("A HAR file, which answers what no route matches.", template),
    openapi: described("An OpenAPI or Swagger file, which requests and canned answers are held to.", template),
    undescribed: described("The requests that are not held to openapi.", oneOrMany(patternReader())),
    upstream: described("The real API, for --record-apis; origin unless given.", setting(asAddress("upstream", true))),
    ignore: described("The parameters and JSON paths that change on every call.", oneOrMany(ignored)),
  }),
  ({ values: { routes = [], ignore = [], ...rest }, node, blame }) => {
    if (rest.upstream && !rest.recording) throw blame("upstream", "upstream has no effect without a recording");
    if (rest.undescribed && !rest.openapi) throw blame("undescribed", "undescribed has no effect without openapi");
    return { routes, ignore, ...rest, place: placeOf(node) };
  },
);

/** An API may have nothing but its name, where the steps have all its routes. */
const apiOrNothing: Reader<ApiPlan> = {
  schema: { anyOf: [api.schema, { type: "null" }] },
  read: (node, key) =>
    node.kind === "scalar" && node.absent ? { routes: [], ignore: [], place: placeOf(node) } : api.read(node, key),
};

export const apis: Reader<Map<string, ApiPlan>> = keyedByName(apiOrNothing, "an API", "<<apis.NAME.url>>");

/** A rondo's routes come before those of its base file, and their other lists add up. */
export function combinedApis(base: Node, own: Node): Node {
  const ofField = (earlier: Node, later: Node, key: string): Node =>
    ["routes", "ignore", "undescribed"].includes(key) ? joined(later, earlier) : overlaid(earlier, later);
  const ofApi = (earlier: Node, later: Node): Node => {
    if (later.kind === "scalar" && later.absent) return earlier;
    return earlier.kind === "map" && later.kind === "map" ? mergedMaps(earlier, later, ofField) : later;
  };
  return base.kind === "map" && own.kind === "map" ? mergedMaps(base, own, ofApi) : own;
}
