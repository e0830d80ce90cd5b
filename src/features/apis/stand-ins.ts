// While a recording is made, the server gets stand-ins for the credentials in an API's answers, as it will in a replay.
// They are swapped back on the way to the real API.

import { isUtf8 } from "node:buffer";
import { HIDDEN } from "../../apis/har.ts";
import type { ApiResponse } from "../../apis/routes.ts";
import { credentialsIn } from "../../apis/traffic.ts";
import type { JsonObject } from "../../base/json.ts";
import { sameJson, tryParseJson } from "../../base/json.ts";
import {
  type Hide,
  isPlainWords,
  SHORTEST,
  textWithoutCredentials,
  withoutCredentials,
} from "../../base/secrets/credentials.ts";
import { PrefixTree } from "../../base/secrets/prefix-tree.ts";
import { type Secrets, spellings } from "../../base/secrets/secrets.ts";
import type { ApiRequest } from "../../steps/checks/api-request.ts";
import { parametersOf, queryText, sparingArguments } from "../../steps/checks/api-request.ts";

/** What is not UTF-8 is read as Latin-1, which leaves every other byte as it is. */
export function changeBytes(bytes: Buffer, change: (text: string) => string): Buffer {
  return isUtf8(bytes)
    ? Buffer.from(change(bytes.toString()))
    : Buffer.from(change(bytes.toString("latin1")), "latin1");
}

/** Looking for a short or plain value, as in `"password": "required"`, would find ordinary text. */
function isTelling(real: string): boolean {
  return real.length >= (isPlainWords(real) ? SHORTEST.inherited : SHORTEST.guessed);
}

/** The stand-ins of one run. */
export class StandIns {
  readonly #byReal = new Map<string, string>();
  readonly #byStandIn = new Map<string, string>();
  /** How many stand-ins each seed has given. */
  readonly #counts = new Map<string, number>();
  readonly #spellings = new PrefixTree();
  readonly #bySpelling = new Map<string, string>();

  constructor(private readonly secrets: Secrets) {}

  /** `seed` is the same for the same request in every run, and so are the stand-ins. Cookies stay, and are never stored. */
  hidden({ status, headers, body }: ApiResponse, request: ApiRequest, seed: string): ApiResponse {
    const hide = sparingArguments(request, (real) => (this.#byStandIn.has(real) ? real : this.#standInFor(real, seed)));
    const cookies = headers.filter(([name]) => name === "set-cookie");
    // An API may hand back what it was sent.
    for (const sent of credentialsIn(
      [request],
      cookies.map(([, value]) => value.split(";")[0] as string),
    ))
      if (isTelling(sent) && !this.#byStandIn.has(sent)) this.#standInFor(sent, `sent ${seed}`);
    const others = headers
      .filter((header) => !cookies.includes(header))
      .map(([name, value]) => [name, withoutCredentials(value, "field", hide, name) as string] as const);
    const type = headers.find(([name]) => name === "content-type")?.[1] ?? "";
    const ownBody = changeBytes(Buffer.from(body), (text) => this.#elsewhere(inFields(text, type, hide)));
    const ownHeaders = others.map(([name, value]) => [name, this.#elsewhere(value)] as const);
    return { status, headers: [...ownHeaders, ...cookies], body: ownBody };
  }

  /** `encode` spells a credential for the place that its stand-in has. */
  real(text: string, encode: (value: string) => string = String): string {
    const basic = /^(Basic )(\S+)$/i.exec(text);
    if (basic)
      return (
        basic[1] + changeBytes(Buffer.from(basic[2] as string, "base64"), (pair) => this.real(pair)).toString("base64")
      );
    return text.replace(/stand-in-[\da-f]{16}/g, (standIn) => {
      const real = this.#byStandIn.get(standIn);
      return real === undefined ? standIn : encode(real);
    });
  }

  #standInFor(real: string, seed: string): string {
    return this.#byReal.getOrInsertComputed(real, () => {
      const number = this.#counts.get(seed) ?? 0;
      const standIn = `stand-in-${Bun.CryptoHasher.hash("sha256", `${number} ${seed}`, "hex").slice(0, 16)}`;
      this.#counts.set(seed, number + 1);
      this.#byStandIn.set(standIn, real);
      if (isTelling(real)) this.#lookOutFor(real, standIn);
      return standIn;
    });
  }

  #lookOutFor(real: string, standIn: string): void {
    this.secrets.withhold(real);
    for (const spelling of spellings(real)) {
      this.#spellings.add(spelling);
      this.#bySpelling.set(spelling, standIn);
    }
  }

  /** A credential may come again under any name. */
  #elsewhere(text: string): string {
    return this.#spellings.replaceIn(text, (found) => this.#bySpelling.get(found) ?? HIDDEN);
  }
}

/** A body without a credential keeps its own layout. */
function inFields(text: string, type: string, hide: Hide): string {
  const json = tryParseJson(text);
  const isForm = json === undefined && /x-www-form-urlencoded/i.test(type);
  const data = isForm ? parametersOf(new URLSearchParams(text)) : json;
  if (data === undefined) return textWithoutCredentials(text, hide);
  const hidden = withoutCredentials(data, "field", hide);
  if (sameJson(hidden, data)) return text;
  return isForm ? queryText(hidden as JsonObject) : JSON.stringify(hidden);
}
