import { isObject, type Json, type JsonObject, listOrEmpty, member, objectOrEmpty } from "../../base/json.ts";
import { lineOf, type Place, ProblemError } from "../../base/problem.ts";
import { percentDecoded } from "../../base/secrets/credentials.ts";
import { fromPointer, pointerPart } from "../../language/schema/document.ts";
import type { Source } from "../../language/yaml/source.ts";

/** An object of a description, and the JSON pointer to it. */
export interface DocumentPart {
  readonly value: JsonObject;
  readonly pointer: string;
}

export function pointerTo(outer: string, key: string | number): string {
  return `${outer}/${pointerPart(key)}`;
}

/** A description as it is written. It is not validated, since few real ones are valid in every part. */
export class Document {
  readonly root: DocumentPart;
  readonly isSwagger: boolean;
  /** Before 3.1, a `$ref` stands for the whole of the schema that holds it. */
  readonly ignoresSiblings: boolean;
  readonly #places = new Map<string, Place>();

  constructor(
    value: JsonObject,
    private readonly source: Source,
  ) {
    this.root = { value, pointer: "#" };
    this.isSwagger = value.openapi === undefined;
    this.ignoresSiblings = !String(value.openapi).startsWith("3.1");
  }

  get file(): string {
    return this.source.file;
  }

  /** Throws a ProblemError where there is none. */
  targetOf(reference: string): Json {
    const step = (outer: Json | undefined, key: string): Json | undefined =>
      member(outer, key) ?? listOrEmpty(outer)[Number(key)];
    const target = reference.startsWith("#/")
      ? fromPointer(percentDecoded(reference)).reduce(step, this.root.value)
      : undefined;
    if (target !== undefined) return target;
    throw new ProblemError({ message: `the $ref ${reference} points at nothing`, place: this.placeOf(reference) });
  }

  /** The object under a key, with references followed. It is empty where there is none. */
  at({ value, pointer }: DocumentPart, key: string): DocumentPart {
    return this.#followed(member(value, key), pointerTo(pointer, key));
  }

  /** The objects of the list under a key. */
  listAt({ value, pointer }: DocumentPart, key: string): DocumentPart[] {
    return listOrEmpty(value[key]).map((item, index) =>
      this.#followed(item, pointerTo(pointerTo(pointer, key), index)),
    );
  }

  /** The first line that has this text as a whole key or value. A parser that keeps positions would take seconds. */
  placeOf(text: string): Place {
    return this.#places.getOrInsertComputed(text, () => {
      const forms = [`"${text}":`, ` ${text}:`, `'${text}'`, `"${text}"`];
      const at = forms.map((form) => this.source.text.indexOf(form)).find((index) => index >= 0);
      return at === undefined ? { file: this.file } : lineOf(this.source.place(at));
    });
  }

  #followed(value: Json | undefined, pointer: string, seen: readonly string[] = []): DocumentPart {
    if (!isObject(value) || typeof value.$ref !== "string") return { value: objectOrEmpty(value), pointer };
    const { $ref, ...siblings } = value;
    if (seen.includes($ref))
      throw new ProblemError({ message: `the $ref ${$ref} leads to itself`, place: this.placeOf($ref) });
    const target = this.#followed(this.targetOf($ref), percentDecoded($ref), [...seen, $ref]);
    return { ...target, value: { ...target.value, ...siblings } };
  }
}
