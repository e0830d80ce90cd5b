import { afterAll } from "bun:test";
import { buildPageAssets } from "../../scripts/page-assets.ts";
import { removeFolders } from "./folder.ts";

buildPageAssets();
afterAll(removeFolders);
