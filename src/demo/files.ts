import { join } from "node:path";
import { writeNew } from "../system/files/atomic-file.ts";

export const DEMO_RONDO = "convert.rondo.yaml";
export const DEMO_TABLE = "convert.csv";

const TABLE = `amount,from,to,fails,expected
5,km,mi,,3.11 mi
26.2,mi,km,,42.16 km
100,C,F,,212 F
-40,F,C,,-40 C
2.5,kg,lb,,5.51 lb
1,kg,km,true,cannot convert mass to length
many,km,mi,true,expected number
`;

function rondo(): string {
  const args = [...(Bun.isStandaloneExecutable ? [] : [Bun.main]), "demo", "--serve"];
  return `# Each row of the table is one case. Its cells fill the placeholders below.
server:
  command: ${JSON.stringify(process.execPath)}
  args: [${args.map((word) => JSON.stringify(word)).join(", ")}]
data: ${DEMO_TABLE}
case: <<amount>> <<from>> to <<to>>
rondo:
  - name: converts the amount
    tool: convert
    args:
      amount: <<amount>> # sent as a number, because the tool's schema says so
      from: <<from>>
      to: <<to>>
    expect:
      is_error: <<fails>> # good and bad rows share the table
      contains: <<expected>>
`;
}

/** Files that are already there may have been edited, and are left alone. */
export function writeDemo(folder: string): void {
  for (const [name, text] of Object.entries({ [DEMO_RONDO]: rondo(), [DEMO_TABLE]: TABLE })) {
    writeNew(join(folder, name), text);
  }
}
