import { afterAll } from "bun:test";
import { buildPageAssets } from "../../scripts/page-assets.ts";
import { removeFolders } from "./folder.ts";

if (!process.env.REFRAIN_TEST_BINARY) buildPageAssets();
afterAll(removeFolders);
