import { rmSync } from "node:fs";
import { join } from "node:path";
import { bulkyRondo, WORK, write } from "./inputs.ts";
import { peakOf } from "./measure.ts";

const REPLY_BYTES = 50e6;

/** Each writes an item with this id and price. */
const ITEMS: Readonly<Record<string, (id: number, price: number) => string>> = {
  "whole numbers": (id, price) => `{"id":${id},"name":"item number ${id}","price":${price},"tags":["a","b"]}`,
  "prices such as 7.10": (id, price) => `{"id":${id},"name":"item number ${id}","price":${price}.10,"tags":["a","b"]}`,
  "text beyond Latin-1": (id, price) => `{"id":${id},"name":"item № ${id}","price":${price},"tags":["a","b"]}`,
};

function writeReply(itemOf: (id: number, price: number) => string, lastPrice: number, isReversed = false): void {
  const items: string[] = [];
  for (let bytes = 0; bytes < REPLY_BYTES; bytes += Buffer.byteLength(items.at(-1) as string) + 1)
    items.push(itemOf(items.length, items.length % 1000));
  items.push(itemOf(items.length, lastPrice));
  write("reply.json", `{"items":[${(isReversed ? items.reverse() : items).join()}]}`);
}

/** The peak memory for one structured reply, which has an `outputSchema` to be checked against too. */
export async function reply(refrain: string): Promise<void> {
  const step = { args: { n: "<<n>>" } };
  const rule = { rule: "output.items.all(item, item.price >= 0)" };
  const ruled = bulkyRondo("reply-rule", ["1", "reply.json"], { ...step, expect: rule });
  // One name gives the steps one baseline.
  const snapped = (more: object = {}): string =>
    bulkyRondo("reply-snapshot", ["1", "reply.json"], { ...step, ...more });
  const table = write("reply.csv", "n\n1\n");
  const peak = async (exitCode: number, ...words: string[]): Promise<string> => {
    const { megabytes } = await peakOf({ command: [refrain, ...words, "--data", table], exitCode });
    return `${megabytes.toFixed(0)} MB`;
  };
  const removeBaseline = (): void => rmSync(join(WORK, `${snapped()}.snap`), { force: true });
  console.log("\nA structured reply of 50 MB");
  for (const [name, itemOf] of Object.entries(ITEMS)) {
    removeBaseline();
    writeReply(itemOf, 1);
    const [underRule, updating] = [await peak(0, ruled), await peak(0, snapped(), "--update")];
    writeReply(itemOf, 2);
    const diff = await peak(1, snapped(), "--snapshot");
    const masked = await peak(0, snapped({ mask: ["items.#.price"] }), "--snapshot");
    writeReply(itemOf, 1, true);
    const unordered = await peak(0, snapped({ unordered: true }), "--snapshot");
    const peaks = `rule ${underRule}, snapshot diff ${diff}, mask ${masked}, unordered ${unordered}, --update ${updating}`;
    console.log(`  ${name.padEnd(36)}${peaks}`);
  }
  removeBaseline();
}
