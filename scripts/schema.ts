import { join } from "node:path";
import { rondoSchema } from "../src/rondo/parse/editor-schema.ts";
import { root } from "./compile.ts";

await Bun.write(join(root, "docs", "rondo.schema.json"), `${JSON.stringify(rondoSchema(), null, 2)}\n`);
