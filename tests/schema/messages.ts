export const DRAFT_07 = "http://json-schema.org/draft-07/schema#";
export const DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema";

/** What a compiled schema has against a value. */
export const messagesOf = (schema, value) => schema.violations(value).map(({ message }) => message);
