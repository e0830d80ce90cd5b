import type { Action } from "./action.ts";
import { assert } from "./assert.ts";
import { file } from "./file.ts";
import { http } from "./http.ts";
import { prompt } from "./prompt.ts";
import { request } from "./request.ts";
import { listResources, resource, subscribe } from "./resource.ts";
import { run } from "./run.ts";
import { set } from "./set.ts";
import { sleep } from "./sleep.ts";
import { start } from "./start.ts";
import { tool } from "./tool.ts";

/** Every action, by its key in a step. The parser and the editors' schema both read this table. */
export const ACTIONS: Readonly<Record<string, Action>> = {
  tool,
  resource,
  list_resources: listResources,
  prompt,
  subscribe,
  request,
  file,
  run,
  http,
  start,
  set,
  assert,
  sleep,
};
