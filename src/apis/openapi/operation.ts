// One method of one path, in the same form for every version of OpenAPI. Its schemas are converted when they are used.

import { distinctBy } from "../../base/collections.ts";
import { type Json, type JsonObject, listOrEmpty, member, objectOrEmpty, textOf } from "../../base/json.ts";
import { lazy } from "../../base/lazy.ts";
import type { Document, DocumentPart } from "./document.ts";
import { standaloneSchema, type Unsent } from "./schemas.ts";

/** How a value is written as text. */
export interface ParameterStyle {
  /** As OpenAPI 3 names it, or `json`. */
  readonly name: string;
  readonly explodes: boolean;
  /** What stands between the items of a list that does not explode. */
  readonly delimiter: string;
}

export interface Parameter {
  readonly name: string;
  readonly in: string;
  readonly isRequired: boolean;
  readonly mayBeEmpty: boolean;
  readonly style: ParameterStyle;
  readonly pointer: string;
  schema(): JsonObject;
}

/** A body of one media type, or of a range such as `image/*`. */
export interface Media {
  readonly type: string;
  readonly pointer: string;
  schema(): JsonObject;
  examples(): Json[];
  /** Of a form's field. */
  styleOf(field: string): ParameterStyle;
}

export interface Body {
  readonly pointer: string;
  readonly media: readonly Media[];
}

const DELIMITERS: Readonly<Record<string, string>> = {
  spaceDelimited: " ",
  pipeDelimited: "|",
  ssv: " ",
  pipes: "|",
  tsv: "\t",
};
const FORMS = ["application/x-www-form-urlencoded", "multipart/form-data"];

export function isJsonType(type: string): boolean {
  return /[/+]json$/.test(type);
}

/** Without its parameters, such as the charset. */
export function mediaTypeOf(header: Json | undefined): string {
  return textOf(header ?? "")
    .replace(/;.*/s, "")
    .trim()
    .toLowerCase();
}

/** The media that names a type most exactly. A vendor's JSON counts as any other. */
export function mediaFor({ media }: Body, type: string): Media | undefined {
  const named = (wanted: string): Media | undefined => media.find((each) => each.type === wanted);
  const json = isJsonType(type)
    ? (named("application/json") ?? media.find((each) => isJsonType(each.type)))
    : undefined;
  return named(type) ?? json ?? named(type.replace(/\/.*/, "/*")) ?? named("*/*");
}

export class Operation {
  /** Those of the operation come first, and take the place of its path's. */
  readonly #declared = lazy(() =>
    distinctBy(
      [this.part, this.item].flatMap((part) => this.document.listAt(part, "parameters")),
      ({ value }) => `${value.in} ${value.name}`,
    ),
  );

  constructor(
    private readonly document: Document,
    readonly method: string,
    /** As the description writes it. */
    readonly path: string,
    private readonly item: DocumentPart,
    readonly part: DocumentPart,
  ) {}

  /** The templates of the addresses that it is served at, each with the values of its variables. */
  get servers(): readonly JsonObject[] {
    const { root, isSwagger } = this.document;
    if (isSwagger) return [{ url: `//${textOf(root.value.host ?? "")}/${textOf(root.value.basePath ?? "")}` }];
    const nearest = [this.part, this.item, root].map(({ value }) => listOrEmpty(value.servers));
    return nearest.find((servers) => servers.length > 0)?.map(objectOrEmpty) ?? [{ url: "/" }];
  }

  /** OpenAPI has no word for a parameter that may hold a `/`, so these are GitHub's, Azure's and Google's. */
  isMultiSegment(name: string): boolean {
    const own = this.#declared().find(({ value }) => value.in === "path" && value.name === name)?.value;
    return ["x-multi-segment", "x-ms-skip-url-encoding", "allowReserved"].some((mark) => own?.[mark] === true);
  }

  readonly parameters: () => readonly Parameter[] = lazy(() =>
    this.#declared()
      .filter(({ value }) => /^(?:path|query|header|cookie)$/.test(String(value.in)))
      // The specification says that these three are to be ignored.
      .filter(({ value }) => value.in !== "header" || !/^(?:accept|content-type|authorization)$/i.test(`${value.name}`))
      .map(({ value, pointer }) => {
        const [type, media] = Object.entries(objectOrEmpty(value.content))[0] ?? [];
        const style = this.#styleOf(value, value.in === "path" || value.in === "header" ? "simple" : "form");
        return {
          name: String(value.name),
          in: String(value.in),
          isRequired: value.required === true,
          mayBeEmpty: value.allowEmptyValue === true,
          style: isJsonType(mediaTypeOf(type)) ? { ...style, name: "json" } : style,
          pointer,
          schema: this.#schema(this.document.isSwagger ? value : member(media ?? value, "schema"), "readOnly"),
        };
      }),
  );

  readonly requestBody: () => Body & { readonly isRequired: boolean } = lazy(() => {
    if (this.document.isSwagger) return this.#swaggerBody();
    const body = this.document.at(this.part, "requestBody");
    return { ...this.#content(body, "readOnly"), isRequired: body.value.required === true };
  });

  /** By status, which may be a range such as `2XX`, or `DEFAULT`. */
  readonly responses: () => ReadonlyMap<string, Body> = lazy(() => {
    const all = this.document.at(this.part, "responses");
    return new Map(
      Object.keys(all.value).map((status) => {
        const part = this.document.at(all, status);
        const body = this.document.isSwagger ? this.#swaggerResponse(part) : this.#content(part, "writeOnly");
        return [status.toUpperCase(), body];
      }),
    );
  });

  #schema(schema: Json | undefined, unsent: Unsent): () => JsonObject {
    return lazy(() => standaloneSchema(schema, this.document, unsent));
  }

  #styleOf({ style, explode, collectionFormat }: JsonObject, usual: string): ParameterStyle {
    const name = textOf(style ?? usual);
    const explodes = this.document.isSwagger ? collectionFormat === "multi" : (explode ?? name === "form") === true;
    return { name, explodes, delimiter: DELIMITERS[textOf(collectionFormat ?? name)] ?? "," };
  }

  #content(owner: DocumentPart, unsent: Unsent): Body {
    const { document } = this;
    const content = document.at(owner, "content");
    const media = Object.keys(content.value).map((type): Media => {
      const part = document.at(content, type);
      const { schema, example, encoding } = part.value;
      const named = document.at(part, "examples");
      return {
        type: mediaTypeOf(type),
        pointer: part.pointer,
        schema: this.#schema(schema, unsent),
        examples: () =>
          [example, ...Object.keys(named.value).map((name) => document.at(named, name).value.value)].filter(
            (each) => each !== undefined,
          ),
        styleOf: (field) => this.#styleOf(objectOrEmpty(member(encoding, field)), "form"),
      };
    });
    return { pointer: owner.pointer, media };
  }

  /** Swagger lists the types apart from the one schema that they share. */
  #swaggerMedia(
    types: readonly string[],
    { value, pointer }: DocumentPart,
    unsent: Unsent,
    fields: JsonObject = {},
  ): Body {
    const schema = this.#schema(value.schema, unsent);
    const examples = (type: string): Json[] => [member(value.examples, type)].filter((each) => each !== undefined);
    const styleOf = (field: string): ParameterStyle => this.#styleOf(objectOrEmpty(member(fields, field)), "form");
    return {
      pointer,
      media: types.map((type) => ({ type, pointer, schema, examples: () => examples(type), styleOf })),
    };
  }

  #swaggerTypes(key: "consumes" | "produces"): string[] {
    const types = listOrEmpty(this.part.value[key] ?? this.document.root.value[key]).map(mediaTypeOf);
    return types.length > 0 ? types : ["application/json", "*/*"];
  }

  #swaggerBody(): Body & { readonly isRequired: boolean } {
    const types = this.#swaggerTypes("consumes");
    const body = this.#declared().find(({ value }) => value.in === "body");
    if (body) return { ...this.#swaggerMedia(types, body, "readOnly"), isRequired: body.value.required === true };
    const fields = this.#declared().flatMap(({ value }) => (value.in === "formData" ? [value] : []));
    const properties = Object.fromEntries(fields.map((field) => [field.name, field]));
    const required = fields.flatMap((field) => (field.required === true ? [String(field.name)] : []));
    const form = { value: { schema: { properties, required } }, pointer: `${this.part.pointer}/parameters` };
    const accepted = fields.length > 0 ? [...new Set([...types.filter((type) => type !== "*/*"), ...FORMS])] : [];
    return { ...this.#swaggerMedia(accepted, form, "readOnly", properties), isRequired: required.length > 0 };
  }

  #swaggerResponse(part: DocumentPart): Body {
    const hasBody = part.value.schema !== undefined || part.value.examples !== undefined;
    return this.#swaggerMedia(hasBody ? this.#swaggerTypes("produces") : [], part, "writeOnly");
  }
}
