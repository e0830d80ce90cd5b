import { decode, Parser } from "saxen";
import { LIMITS } from "../../model/limits.ts";

export type XmlAttributes = Readonly<Record<string, string | undefined>>;

/** Elements are named without their namespace prefix. Attributes and text come as they are written. */
export interface XmlVisitor {
  open(name: string, attributes: () => XmlAttributes): void;
  close?(name: string): void;
  text?(written: string): void;
}

/** The text that `&amp;` and `&#x1F600;` stand for. saxen's own decoder cuts a character to 16 bits. */
export function unescaped(written = ""): string {
  if (!written.includes("&")) return written;
  return written.replace(/&(?:#(x?[\da-f]+)|\w+);/gi, (reference, code?: string) =>
    code ? String.fromCodePoint(Number(`0${code}`)) : decode(reference),
  );
}

export function isTrue(attribute: string | undefined): boolean {
  return attribute === "1" || attribute === "true";
}

const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

/** Parses XML as its bytes arrive, and throws where it is broken. */
export class XmlReader {
  readonly #parser = new Parser();
  readonly #decoder = new TextDecoder("utf-8", { fatal: true });
  #held = "";
  /** How much text has come since an element last ended. */
  #unclosed = 0;

  constructor(
    visitor: XmlVisitor,
    private readonly tooLong: () => Error,
  ) {
    this.#parser
      .on("openTag", (name, attributes) => visitor.open(localName(name), attributes))
      .on("text", (written) => visitor.text?.(written))
      .on("cdata", (text) => visitor.text?.(text.replaceAll("&", "&amp;")))
      .on("closeTag", (name) => {
        this.#unclosed = 0;
        visitor.close?.(localName(name));
      });
  }

  write(bytes: Uint8Array): void {
    const text = this.#decoder.decode(bytes, { stream: true });
    this.#unclosed += text.length;
    if (this.#unclosed > LIMITS.rowBytes) throw this.tooLong();
    // Cut before a tag, so that neither an attribute nor a CRLF is torn.
    const cut = text.lastIndexOf("<");
    if (cut >= 0) this.#parse(this.#held + text.slice(0, cut));
    this.#held = cut >= 0 ? text.slice(cut) : this.#held + text;
  }

  end(): void {
    this.#parse(this.#held + this.#decoder.decode());
    this.#parser.end();
  }

  /** XML reads every line end as a line feed. */
  #parse(xml: string): void {
    this.#parser.write(xml.replace(/\r\n?/g, "\n"));
  }
}
