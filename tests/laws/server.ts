// The server that the laws play against. Its replies depend only on the call, and on the variables below.
//
// Every call brings a text, `say`, which starts with the id of its part and the word of its row. A call that is marked
// `frail` goes wrong in the way that the word names. These change its replies:
//
//   LAWS_CHANGE  { say, what, play?, shared? } changes one thing in one call's reply, perhaps in only one play of it.
//                Only a server with `--tested` obeys, unless it is `shared`.
//   LAWS_NOTE    Words that every reply has, and that no check reads.
//   LAWS_TIDE    On a server with `--tested`, moves all that a mask, `unordered` or `tolerance` allows to move.
//
// With LAWS_PORT it speaks HTTP. LAWS_API is the API that it wraps. LAWS_JOURNAL names a file that gets a line for each
// call.

import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const { LAWS_API, LAWS_CHANGE, LAWS_JOURNAL, LAWS_NOTE = "as ever", LAWS_PORT, LAWS_TIDE } = process.env;
const flag = (name) => process.argv.includes(name);
const role = flag("--tested") ? "tested" : flag("--other") ? "other" : "reference";
const change = JSON.parse(LAWS_CHANGE ?? "{}");
const tide = role === "tested" && LAWS_TIDE ? 1 : 0;

/** A secret that has no eight characters in common with another, or with any ordinary text. */
export const secretFor = (label) =>
  `Zq${new Bun.CryptoHasher("sha1").update(label).digest("hex").slice(0, 22)}`.replace(
    /\d/g,
    (digit) => "GHJKMNPQRS"[digit],
  );
const SECRET = /Zq[a-fG-S]{22}/;

const text = (...texts) => ({ content: texts.map((one) => ({ type: "text", text: one })) });
const prose = ({ said, vary }) => `${said}\n${vary("note", LAWS_NOTE, "otherwise")}`;
const data = ({ said, vary }) => ({
  said,
  note: vary("note", LAWS_NOTE, "otherwise"),
  count: vary("type", vary("number", 3, 4), "3"),
  list: vary("order", ["x", "y"], ["y", "x"]),
  ...vary("field", { spare: null }, {}),
});
const rpcError = (code, message) => ({ error: { code, message } });
const tries = new Map();

/** No rondo knows the credentials that the server sends, so only their place in a request gives them away. */
export const API_CREDENTIALS = ["api header", "api query"];

/** Gives the API's answer. It tries again after a 429 or a broken connection. */
async function post(path, body, triesLeft = 2) {
  const [header, access_token] = API_CREDENTIALS.map(secretFor);
  const query = new URLSearchParams({ v: 1, nonce: crypto.randomUUID(), access_token });
  const headers = { authorization: `Bearer ${header}`, "x-client": "laws" };
  // On a connection that it has used before, fetch would try again by itself.
  const sent = fetch(`${LAWS_API}${path}?${query}`, { method: "POST", headers, body, keepalive: false });
  const response = await sent.catch(() => undefined);
  if ((response?.status ?? 429) === 429 && triesLeft > 0) return post(path, body, triesLeft - 1);
  return `${response?.status} ${await response?.text()}`;
}

/** Each gives a result, or else `{ error }` or `{ status }`. `vary(what, usual, changed)` marks what a law may change. */
export const TOOLS = {
  say: (call) => text(prose(call), ...call.vary("block", [], ["one more"])),
  write: (call) => text(prose(call)),
  unlisted: (call) => text(prose(call)),
  indent: ({ say, said, vary }) => text(`${say === said ? vary("indent", "  ", " ") : ""}${say}\n`),
  json: (call) => text(JSON.stringify(data(call))),
  structured: (call) => ({ ...text("see the data"), structuredContent: data(call) }),
  blocks: (call) => text(JSON.stringify(data(call)), call.vary("block", "end", "END")),
  embedded: (call) => text(`At tide ${tide} it is:\n\`\`\`json\n${JSON.stringify(data(call))}\n\`\`\``),
  lines: (call) => text(`${JSON.stringify(data(call))}\n${call.vary("line", 1, 2)}\n`),
  picture: (call) => ({
    content: [
      ...text(prose(call)).content,
      { type: "image", mimeType: "image/png", data: call.vary("bytes", "AAAA", "AAAB") },
    ],
  }),
  stamped: (call) => text(JSON.stringify({ ...data(call), at: `tide ${tide}` })),
  shuffled: ({ said, vary }) => {
    const items = [said, LAWS_NOTE, vary("item", "x", "y"), ...vary("length", [], ["x"])];
    return text(JSON.stringify(tide ? items.reverse() : items));
  },
  measured: ({ said, vary }) =>
    text(JSON.stringify({ said, note: LAWS_NOTE, size: vary("size", 1.5 + tide / 1000, 1.6) })),
  refuse: (call) => ({ ...text(`say is not valid: ${prose(call)}`), isError: call.vary("kind", true, false) }),
  reject: (call) => rpcError(-32050, prose(call)),
  forbid: (call) => ({ status: 403, body: prose(call) }),
  warm(call) {
    tries.set(call.say, !tries.get(call.say));
    return tries.get(call.say) ? { ...text("warming up"), isError: true } : text(prose(call));
  },
  odd: (call) => ({ ...text(prose(call)), beside: { surplus: true } }),
  progress(call) {
    const progressToken = call.params._meta?.progressToken;
    if (progressToken !== undefined)
      call.send({ method: "notifications/progress", params: { progressToken, progress: 1 } });
    return text(prose(call));
  },
  touch(call) {
    call.send({ method: "notifications/resources/updated", params: { uri: call.params.arguments.uri } });
    return text(prose(call));
  },
  async ask(call) {
    const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
    const { content } = await call.ask("elicitation/create", { message: "Who?", requestedSchema });
    const messages = [{ role: "user", content: { type: "text", text: "Why?" } }];
    const sample = await call.ask("sampling/createMessage", { messages, maxTokens: 9 });
    return text(prose(call), `${content.name} ${sample.content.text}`);
  },
  // The path of its second request ends in the first word that it has heard. Its reply does not show that request.
  async relay(call) {
    const { said, vary, params, heard } = call;
    const sent = { said, note: LAWS_NOTE, count: vary("request", 1, 2), trace: { id: crypto.randomUUID() } };
    heard.push(await post("/session", new URLSearchParams({ grant_type: "laws" })));
    heard.push(await post(`/${params.arguments.to ?? "open"}/${said.split(" ")[0]}`, JSON.stringify(sent)));
    return text(prose(call), ...heard);
  },
  // These two leave their traces beside the wire.
  log(call) {
    console.error(`logged ${call.said}`);
    return text(prose(call));
  },
  save(call) {
    writeFileSync(call.params.arguments.to, prose(call));
    return text(prose(call));
  },
  stall: () => new Promise(() => {}),
  login: ({ say }) => text(JSON.stringify({ note: LAWS_NOTE, ticket: secretFor(say) })),
  // This tool tells what no rondo sent it, as a careless server does.
  tell: ({ params, headers }) =>
    text(`it is ${process.env[params.arguments.name] ?? headers?.get(params.arguments.name)}`),
};

const METHODS = {
  "tools/call": (call) => TOOLS[call.params.name](call),
  "resources/read": (call) => ({ contents: [{ uri: call.params.uri, text: prose(call) }] }),
  "resources/list": ({ said, vary }) => ({
    resources: [said, LAWS_NOTE, ...vary("length", [], ["more"])].map((name) => ({ name, uri: `laws:${name}` })),
  }),
  "prompts/get": (call) => ({ messages: [{ role: "user", content: { type: "text", text: prose(call) } }] }),
  "completion/complete": (call) => ({ completion: { values: [prose(call)], total: call.vary("number", 1, 2) } }),
};

const LISTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, prompts: {}, resources: { subscribe: true }, completions: {}, logging: {} },
    serverInfo: flag("--nameless") ? undefined : { name: "laws", version: "1" },
  }),
  "tools/list": () => ({
    tools: Object.keys(TOOLS)
      .filter((name) => name !== "unlisted")
      .map((name) => ({
        name,
        inputSchema: { type: "object", properties: { say: { type: "string" } }, required: ["say"] },
        annotations: { readOnlyHint: name !== "write" },
      })),
  }),
  "prompts/list": () => ({ prompts: [{ name: "say", arguments: [{ name: "say" }] }] }),
  "resources/list": () => ({ resources: [] }),
  "resources/templates/list": () => ({ resourceTemplates: [] }),
};

export const readJournal = (file) =>
  readFileSync(file, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

function isChanged(say) {
  if (change.say !== say || (role !== "tested" && !change.shared)) return false;
  if (change.play === undefined) return true;
  // The journal counts the plays, since each may have a server of its own.
  return readJournal(LAWS_JOURNAL).filter((call) => call.say === say && call.role === role).length === change.play;
}

const secretsSeen = [secretFor("spare")];

async function replyTo(method, say, context) {
  const changed = isChanged(say) && change.what;
  const changes = new Set();
  const vary = (what, usual, other) => (changes.add(what) && changed === what ? other : usual);
  const mood =
    changed === "outage" ? "error" : say.includes(" frail") && /^\S+ (wrong|error|malformed|refused)-/.exec(say)?.[1];
  let said = mood ? say.replace(/^\S+/, "mistaken") : say;
  const [secret] = SECRET.exec(say) ?? [];
  if (secret && context.params.name !== "indent") {
    const another = secretsSeen.findLast((one) => one !== secret);
    said = vary("secret", said, said.replace(secret, another));
    secretsSeen.push(secret);
  }
  const heard = [];
  const reply = await METHODS[method]({ ...context, say, said, vary, heard });
  if (LAWS_JOURNAL) appendFileSync(LAWS_JOURNAL, `${JSON.stringify({ role, say, heard, changes: [...changes] })}\n`);
  if (mood) console.error(`trouble with ${say}`);
  if (mood === "error")
    return method === "tools/call"
      ? { ...text(`outage: ${said}`), isError: true }
      : rpcError(-32603, `outage: ${said}`);
  if (mood === "malformed") return { content: said, contents: said, messages: said, resources: said };
  if (mood === "refused" && method === "tools/call")
    return { content: [...text(say).content, { type: "json", json: 1 }] };
  return reply;
}

const questions = new Map();

/** Gives the response to a request, or `{ status, body }` for an HTTP refusal. */
async function handle({ id, method, params = {}, result }, send, headers) {
  if (!method) return questions.get(id)(result);
  if (id === undefined) return undefined;
  const ask = (method, params) =>
    new Promise((resolve) => {
      const id = `question ${questions.size}`;
      questions.set(id, resolve);
      send({ id, method, params });
    });
  const say = params.arguments?.say ?? params.argument?.value ?? params._meta?.say ?? params.uri?.replace("laws:", "");
  let reply = LISTS[method]?.(params) ?? {};
  if (typeof say === "string" && METHODS[method]) reply = await replyTo(method, say, { params, send, ask, headers });
  else if (method === "tools/call") reply = { ...text("say must be a string"), isError: true };
  const { beside, ...rest } = reply;
  return reply.status ? reply : { id, ...beside, ...(reply.error ? rest : { result: rest }) };
}

const encode = (message) => JSON.stringify({ jsonrpc: "2.0", ...message });

async function overHttp(request) {
  if (request.url.endsWith("/echo")) return new Response(await request.text());
  if (request.method !== "POST") return new Response(null, { status: 405 });
  const message = await request.json();
  const { promise, resolve } = Promise.withResolvers();
  const { readable, writable } = new TransformStream();
  const events = writable.getWriter();
  const stream = new Response(readable, { headers: { "content-type": "text/event-stream" } });
  const send = (sent) => {
    events.write(Buffer.from(`data: ${encode(sent)}\n\n`));
    resolve(stream);
  };
  handle(message, send, request.headers).then((reply) => {
    if (!reply || reply.status) return resolve(new Response(reply?.body, { status: reply?.status ?? 202 }));
    send(reply);
    events.close();
  });
  return promise;
}

if (import.meta.main && LAWS_PORT) {
  Bun.serve({ hostname: "127.0.0.1", port: Number(LAWS_PORT), fetch: overHttp });
} else if (import.meta.main) {
  const send = (message) => message && process.stdout.write(`${encode(message)}\n`);
  createInterface({ input: process.stdin }).on("line", (line) => handle(JSON.parse(line), send).then(send));
}
