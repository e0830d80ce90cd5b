import { type Problem, ProblemError, unlessProblem } from "../../base/problem.ts";
import { quoteValue } from "../../base/quote.ts";
import { percentDecoded } from "../../base/secrets/credentials.ts";
import { MASK } from "../../base/secrets/secrets.ts";
import { compareTexts, listed, nearest } from "../../base/words.ts";
import { QueryError } from "../../language/query/error.ts";
import { type ApiRequest, requestLine } from "../../steps/checks/api-request.ts";
import { isTokenRequest } from "../comparable.ts";
import type { Api, ApiResponse } from "../routes.ts";
import { type ApiBreach, credentialsIn } from "../traffic.ts";
import { describedResponse } from "./answers.ts";
import { type Flaw, requestFlaws, responseFlaws } from "./breaches.ts";
import type { Document } from "./document.ts";
import { Operation } from "./operation.ts";
import { addressesOf, comparablePath, type ServedPath } from "./paths.ts";

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];
const MOST_FLAWS = 5;

/** What a description has to say of one request. The methods throw a ProblemError where it cannot be used. */
export interface Review {
  readonly breach?: ApiBreach;
  readonly multiSegmentValues?: readonly string[];
  /** What the described API would answer. */
  answer?(): ApiResponse;
  /** How a successful response breaks the description, if it does. */
  problemWith?(response: ApiResponse): Problem | undefined;
}

function refusal(status: number): ApiResponse {
  const body = JSON.stringify({ message: "the request breaks the API's description" });
  return { status, headers: [["content-type", "application/json"]], body };
}

/** An API's operations. Each is compiled when the first request comes for it. */
export class Description {
  /** The most literal come first. */
  readonly #addresses: readonly ServedPath[];

  constructor(private readonly document: Document) {
    const paths = document.at(document.root, "paths");
    const operations = Object.keys(paths.value).flatMap((path) => {
      const item = document.at(paths, path);
      const methods = path.startsWith("/") ? METHODS.filter((method) => item.value[method]) : [];
      return methods.map((each) => new Operation(document, each.toUpperCase(), path, item, document.at(item, each)));
    });
    this.#addresses = operations.flatMap(addressesOf).sort((left, right) => compareTexts(left.rank, right.rank));
  }

  /** `ownUrl` is the address at which the server looked for the API. */
  review(request: ApiRequest, { plan, scope }: Api, ownUrl: string): Review {
    const { host } = new URL(ownUrl);
    // Under a host that the description does not name, such as the fake's own, all its operations are served.
    const ofHost = this.#addresses.filter((address) => address.host === host || address.host === "");
    const served = ofHost.some((address) => address.host === host) ? ofHost : this.#addresses;
    // A recording's upstream may hold the base path, which the server then leaves out.
    const prefix = URL.parse(unlessProblem(() => plan.upstream?.resolve(scope)) ?? "")?.pathname.replace(/\/$/, "");
    const paths = [request.path, ...(prefix ? [prefix + request.path] : [])].map(comparablePath);
    const matches = paths.flatMap((path) =>
      served.flatMap((address) => {
        const values = address.match(path);
        return values
          ? [{ address, values: new Map(values.entries().map(([name, text]) => [name, percentDecoded(text)])) }]
          : [];
      }),
    );
    const withMethod = (method: string): typeof matches =>
      matches.filter(({ address }) => address.operation.method === method);
    const fitting = [...withMethod(request.method), ...(request.method === "HEAD" ? withMethod("GET") : [])];
    const reviews = fitting
      .filter(({ address }) => address.rank === fitting[0]?.address.rank)
      .map(({ address, values }) => this.#held(request, address, values, plan.ignore));
    const review = reviews.find(({ breach }) => !breach) ?? reviews[0];
    if (review) return review;
    // A login is seldom among the paths.
    if (isTokenRequest(request)) return {};
    return matches[0]
      ? this.#wrongMethod(request, matches[0].address.operation, served)
      : this.#wrongPath(request, served);
  }

  #held(
    request: ApiRequest,
    address: ServedPath,
    values: ReadonlyMap<string, string>,
    ignored: readonly string[],
  ): Review {
    const { operation } = address;
    const name = `${operation.method} ${operation.path}`;
    const usable = <T>(work: () => T): T => {
      try {
        return work();
      } catch (error) {
        if (!(error instanceof QueryError)) throw error;
        const message = `the description of ${name} cannot be used: ${error.message}`;
        throw new ProblemError({ message, place: this.document.placeOf(operation.path) });
      }
    };
    const breach = this.#breach(
      request,
      usable(() => requestFlaws(operation, request, values, ignored)),
      operation,
    );
    return {
      breach,
      multiSegmentValues: [...values].flatMap(([key, value]) => (address.isMultiSegment(key) ? [value] : [])),
      answer: () => (breach ? refusal(400) : usable(() => describedResponse(operation, request.headers.accept))),
      problemWith: (response) => {
        const flaws = usable(() => responseFlaws(operation, response, request.method !== "HEAD"));
        const problem = this.#breach(request, flaws, operation, `the canned answer to ${name}`)?.problem;
        return problem && { ...problem, hint: "if it is meant to, give the response malformed: true" };
      },
    };
  }

  #wrongMethod(request: ApiRequest, operation: Operation, served: readonly ServedPath[]): Review {
    const methods = served.flatMap(({ operation: { path, method } }) => (path === operation.path ? [method] : []));
    const words = `the method must be ${listed([...new Set(methods)], "or")}`;
    const flaw: Flaw = {
      part: "method",
      pointer: operation.part.pointer.replace(/\/\w+$/, ""),
      words,
    };
    return { breach: this.#breach(request, [flaw], operation), answer: () => refusal(405) };
  }

  #wrongPath(request: ApiRequest, served: readonly ServedPath[]): Review {
    const flaw: Flaw = { part: "path", pointer: "#/paths", words: "it has no such path" };
    const breach = this.#breach(request, [flaw]) as ApiBreach;
    const path = comparablePath(request.path);
    const elsewhere = this.#addresses.find((address) => address.match(path));
    const based = served.find((address) => address.match(address.base + path));
    const near = nearest(
      path,
      served.map(({ base, operation }) => base + operation.path),
    );
    const hint =
      (elsewhere && `that path is served by ${elsewhere.host}`) ??
      (based && `its paths start with ${based.base}, as in <<apis.${request.api}.url>>${based.base}`) ??
      (near && `did you mean ${near}?`);
    return { breach: { ...breach, problem: { ...breach.problem, hint } }, answer: () => refusal(404) };
  }

  #breach(request: ApiRequest, flaws: readonly Flaw[], operation?: Operation, subject?: string): ApiBreach | undefined {
    const [first, ...others] = flaws.slice(0, MOST_FLAWS);
    if (!first) return undefined;
    // A credential may be too short to be masked wherever it stands.
    const credentials = [...credentialsIn([request])].filter(Boolean);
    const shown = ({ words }: Flaw): string =>
      credentials.reduce((text, credential) => text.replaceAll(quoteValue(credential), MASK), words);
    const { document } = this;
    const problem: Problem = {
      message: `${subject ?? `${request.method} ${request.path}`} breaks the description of ${request.api}: ${shown(first)}`,
      place: operation ? document.placeOf(operation.path) : { file: document.file },
      facts: [
        ["request", requestLine(request)],
        ["described", first.pointer],
        ...(others.length > 0 ? [["also", others.map(shown).join("\n")] as const] : []),
      ],
    };
    return { part: first.part, problem };
  }
}
