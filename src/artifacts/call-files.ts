import { isUtf8 } from "node:buffer";
import type { CallRecord } from "../model/evidence.ts";
import { isList, isObject, type Json, type JsonObject } from "../model/json.ts";
import type { Secrets } from "../model/secrets.ts";

export type NamedFile = readonly [name: string, content: string | Uint8Array];

/** A server chooses among these, and never spells a name itself. */
const EXTENSIONS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    "image/png": "png",
    "image/jpeg": "jpg",
    "image/jpg": "jpg",
    "image/gif": "gif",
    "image/webp": "webp",
    "image/avif": "avif",
    "image/bmp": "bmp",
    "image/tiff": "tiff",
    "image/svg+xml": "svg",
    "audio/wav": "wav",
    "audio/x-wav": "wav",
    "audio/mpeg": "mp3",
    "audio/ogg": "ogg",
    "audio/flac": "flac",
    "application/pdf": "pdf",
    "application/json": "json",
    "application/gzip": "gz",
    "application/zip": "zip",
    "text/plain": "txt",
  }),
);

const BASE64 = /^[\w+/\r\n-]+={0,2}\s*$/;
const WITHHELD = "*** (withheld, since it holds a secret)";

/** The field in which an image, audio or a resource has its base64. */
function binaryField(holder: JsonObject): string | undefined {
  const field = holder.type === "image" || holder.type === "audio" ? "data" : "blob";
  return typeof holder[field] === "string" && BASE64.test(holder[field]) ? field : undefined;
}

/** The same bytes with their secrets masked. Undefined where they hold one and are no text, which a mask would break. */
function maskedBytes(bytes: Buffer, secrets: Secrets): Buffer | undefined {
  if (secrets.isEmpty) return bytes;
  const text = bytes.toString();
  const masked = secrets.maskEvidence(text);
  const safe = masked === text ? bytes : isUtf8(bytes) ? Buffer.from(masked) : undefined;
  // A key is often listed as its base64.
  const encoded = safe?.toString("base64") ?? "";
  return secrets.mask(encoded) === encoded ? safe : undefined;
}

/** Masks every text, name and number of a message, and hands each piece of binary content to `onBinary`. */
function maskedJson(value: Json, secrets: Secrets, onBinary: (holder: JsonObject, bytes: Buffer) => void): Json {
  if (isList(value)) return value.map((item) => maskedJson(item, secrets, onBinary));
  if (!isObject(value)) return secrets.maskData(value);
  const binary = binaryField(value);
  const fields = Object.entries(value).map(([key, item]) => {
    if (key !== binary) return [secrets.maskEvidence(key), maskedJson(item, secrets, onBinary)];
    const given = Buffer.from(item as string, "base64");
    const bytes = maskedBytes(given, secrets);
    if (bytes) onBinary(value, bytes);
    return [key, bytes === given ? secrets.mask(item as string) : (bytes?.toString("base64") ?? WITHHELD)];
  });
  return Object.fromEntries(fields);
}

/** The masked files of one call, each named from its `number` on. */
export function callFiles(number: number, call: CallRecord, secrets: Secrets): NamedFile[] {
  const binaries: NamedFile[] = [];
  const keep = ({ mimeType, type }: JsonObject, bytes: Buffer): void => {
    const [mime = ""] = String(mimeType).toLowerCase().split(/[;\s]/);
    const kind = type === "image" || type === "audio" ? type : "blob";
    binaries.push([`${number}-${kind}-${binaries.length + 1}.${EXTENSIONS.get(mime) ?? "bin"}`, bytes]);
  };
  const file = (part: string, value: Json | undefined, onBinary: typeof keep = () => {}): NamedFile[] =>
    value === undefined
      ? []
      : [[`${number}-${part}.json`, `${JSON.stringify(maskedJson(value, secrets, onBinary), null, 2)}\n`]];
  const messages = [
    ...file("request", call.request),
    ...file("reply", call.reply, keep),
    ...file("notifications", call.notifications),
  ];
  return [...messages, ...binaries];
}
