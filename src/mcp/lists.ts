/** Each list's method, and the field that names an entry. */
export const LISTS = {
  tools: { method: "tools/list", key: "name" },
  prompts: { method: "prompts/list", key: "name" },
  resources: { method: "resources/list", key: "uri" },
  resourceTemplates: { method: "resources/templates/list", key: "uriTemplate" },
  tasks: { method: "tasks/list", key: "taskId" },
} as const;

export type ListKind = keyof typeof LISTS;

export const LIST_KINDS: ReadonlyMap<string, ListKind> = new Map(
  Object.entries(LISTS).map(([kind, { method }]) => [method, kind as ListKind]),
);
