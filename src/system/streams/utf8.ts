const LF = 10;

/** Stands for bytes that are not UTF-8. No valid UTF-8 decodes to half a surrogate pair, as it can to U+FFFD. */
const BAD_BYTE = "\udc80";

/** Decodes a stream of UTF-8. A line with other bytes in it comes out as a string that is not `isWellFormed`. */
export class Utf8Decoder {
  readonly #options: { fatal: true; ignoreBOM: boolean };
  #strict: TextDecoder;

  constructor({ keepsByteOrderMark = false } = {}) {
    this.#options = { fatal: true, ignoreBOM: keepsByteOrderMark };
    this.#strict = new TextDecoder("utf-8", this.#options);
  }

  decode(bytes: Uint8Array): string {
    let text = "";
    // Line by line, so that a log line in another encoding spoils no message beside it.
    for (let start = 0; start < bytes.length; ) {
      const end = bytes.indexOf(LF, start) + 1 || bytes.length;
      text += this.#decodeLine(end - start === bytes.length ? bytes : bytes.subarray(start, end));
      start = end;
    }
    return text;
  }

  #decodeLine(bytes: Uint8Array): string {
    try {
      return bytes[bytes.length - 1] === LF ? this.#strict.decode(bytes) : this.#strict.decode(bytes, { stream: true });
    } catch {
      this.#strict = new TextDecoder("utf-8", this.#options);
      const text = new TextDecoder().decode(bytes).replaceAll("\ufffd", BAD_BYTE);
      // The bad bytes may have been the last ones of the piece before.
      return text.isWellFormed() ? BAD_BYTE + text : text;
    }
  }
}
