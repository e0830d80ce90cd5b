import { afterAll } from "bun:test";
import { buildAssets } from "../../scripts/compile.ts";
import { removeFolders } from "./folder.ts";

if (!process.env.REFRAIN_TEST_BINARY) buildAssets();
afterAll(removeFolders);
