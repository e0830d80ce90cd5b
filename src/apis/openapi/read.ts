// Reads an API's description, with the local files that it refers to.

import { relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseDocument } from "yaml";
import { addNew } from "../../base/collections.ts";
import { isList, isObject, type Json, type JsonObject, member, parseJson, textOf } from "../../base/json.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { messageOf, ProblemError } from "../../base/problem.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { whyNotJson } from "../../language/query/json-in-text.ts";
import type { Scope } from "../../language/template/scope.ts";
import type { Template } from "../../language/template/template.ts";
import { readSource, type Source } from "../../language/yaml/source.ts";
import { Description } from "./description.ts";
import { Document, pointerTo } from "./document.ts";

const MAY_REFER_OUTSIDE = /\$ref["']?\s*:\s*["']?[^\s"'#{]/;
/** In an example, a `$ref` is data. */
const EXAMPLE = /(?<!\/properties|\/schemas|\/definitions)\/example$|\/examples\/(?:[^/]+\/value|\w+~1[^/]+)$/;

function parsed({ file, text }: Source): Json {
  const isJson = /\.json$/i.test(file);
  try {
    // Bun reads megabytes of YAML many times faster than the library, which only says where a mistake is.
    return isJson ? parseJson(text) : (Bun.YAML.parse(text) as Json);
  } catch (error) {
    if (isJson) throw new ProblemError({ message: `${file} is not JSON: ${whyNotJson(text)}` });
    const line = parseDocument(text).errors[0]?.linePos?.[0].line;
    throw new ProblemError({ message: `${file} is not YAML: ${messageOf(error)}`, place: { file, line } });
  }
}

/** The objects with a `$ref` that lie in an example. */
function* exampleRefs(value: Json, pointer = "", isInside = false, seen = new Set<Json>()): Generator<JsonObject> {
  if (!(isObject(value) || isList(value)) || !addNew(seen, value)) return;
  if (isInside && isObject(value) && "$ref" in value) yield value;
  for (const [key, inner] of Object.entries(value)) {
    const at = pointerTo(pointer, key);
    yield* exampleRefs(inner, at, isInside || EXAMPLE.test(at), seen);
  }
}

/** One document, in which every `$ref` leads inside. The library gets no way to read anything but `read`. */
async function bundled(root: Json, file: string, read: (file: string) => Source): Promise<Json> {
  const { bundle } = await import("@apidevtools/json-schema-ref-parser");
  let cause: unknown;
  // The library would follow an example's `$ref` too, so those are out of its sight while it works.
  const hidden = new Map<JsonObject, Json | undefined>();
  const hiding = (document: Json): Json => {
    for (const holder of exampleRefs(document)) hidden.set(holder, holder.$ref);
    for (const holder of hidden.keys()) Object.assign(holder, { $ref: null });
    return document;
  };
  const local = ({ url }: { url: string }): object => {
    try {
      if (!/^(?:file:\/\/)?\/(?!\/)/.test(url)) {
        const hint = "nothing is fetched: save that file, and refer to it by its path";
        throw new ProblemError({ message: `${file} has a remote $ref, ${url}`, hint });
      }
      return { value: hiding(parsed(read(relative(".", fileURLToPath(new URL(url, "file:")))))) };
    } catch (error) {
      // The library would wrap it in words of its own.
      cause ??= error;
      throw error;
    }
  };
  const options = {
    resolve: { file: false, http: false, local: { order: 1, canRead: true, read: local } },
    parse: { parsed: { order: 1, canParse: true, parse: ({ data }: { data: Json }) => member(data, "value") } },
  };
  try {
    return (await bundle(resolve(file), hiding(root) as object, options as object)) as Json;
  } catch (error) {
    throw cause ?? new ProblemError({ message: `${file} cannot be used: ${messageOf(error)}` });
  } finally {
    for (const [holder, $ref] of hidden) Object.assign(holder, { $ref });
  }
}

async function readDescription(file: string, files: Set<string>): Promise<Description> {
  const read = (path: string): Source => {
    files.add(path);
    if (Bun.file(path).size <= LIMITS.descriptionBytes) return readSource(path, { mostBytes: LIMITS.descriptionBytes });
    throw new ProblemError({ message: `${path} is past the limit of ${formatBytes(LIMITS.descriptionBytes)}` });
  };
  const source = read(file);
  const own = parsed(source);
  if (!/^(?:2|3\.[01])(?:\.|$)|^3$/.test(textOf(member(own, "openapi") ?? member(own, "swagger") ?? "")))
    throw new ProblemError({ message: `${file} is no description in OpenAPI 3.0, 3.1 or Swagger 2` });
  const root = MAY_REFER_OUTSIDE.test(source.text) ? await bundled(own, file, read) : own;
  if (!isObject(root) || !isObject(root.paths)) throw new ProblemError({ message: `${file} describes no paths` });
  return new Description(new Document(root, source));
}

interface Reading {
  readonly description: Promise<Description>;
  /** Those that have been asked for, also if they are missing or broken. */
  readonly files: ReadonlySet<string>;
}

const readings = new WeakMap<Secrets, Map<string, Reading>>();

/** Read once in a run, for which its secrets stand, however many rondos and jobs name the file. */
export function descriptionOf(openapi: Template, scope: Scope, secrets: Secrets): Reading {
  const file = openapi.pathTo(openapi.render(scope));
  return readings.getOrInsert(secrets, new Map()).getOrInsertComputed(file, () => {
    const files = new Set<string>();
    const description = readDescription(file, files).catch((error) => {
      if (!(error instanceof ProblemError)) throw error;
      throw new ProblemError({ ...error.problem, place: error.problem.place ?? openapi.place });
    });
    return { description, files };
  });
}
