import type { CelValue } from "@bufbuild/cel";
import { cel } from "./library.ts";

export const TIMESTAMP = "google.protobuf.Timestamp";
export const DURATION = "google.protobuf.Duration";

/** The protobuf message that stands for a timestamp or a duration. */
export interface TimeMessage {
  readonly $typeName: typeof TIMESTAMP | typeof DURATION;
  readonly seconds: bigint;
  readonly nanos: number;
}

/** A timestamp or a duration, as the library hands it to a function. */
export interface Time {
  readonly message: TimeMessage;
}

export function isTime(value: CelValue): value is CelValue & Time {
  const name = (value as Partial<Time> | null)?.message?.$typeName;
  return name === TIMESTAMP || name === DURATION;
}

export function nanosecondsOf({ message }: Time): bigint {
  return message.seconds * 1_000_000_000n + BigInt(message.nanos);
}

/** The value of an int, a uint or a double. */
export function numberIn(value: CelValue): number | bigint | undefined {
  if (typeof value === "number" || typeof value === "bigint") return value;
  return cel().isCelUint(value) ? value.value : undefined;
}

export function typeNameOf(value: CelValue): string {
  return cel().celType(value).name;
}
