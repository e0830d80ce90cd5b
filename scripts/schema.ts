import { join } from "node:path";
import { rondoSchemaText } from "../src/rondo/parse/editor-schema.ts";
import { root } from "./compile.ts";

await Bun.write(join(root, "docs", "rondo.schema.json"), rondoSchemaText());
