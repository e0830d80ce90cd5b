import { expect, test } from "bun:test";
import { playRondo, read } from "../support/rondos.ts";
import { allText, DELETE_ORDER, GET_ORDER, idTable, rondoFor, startShop } from "./shop.ts";

const sh = (script, ...args) => ({ command: ["sh", "-c", script, "sh", ...args] });
/** Prints `token-number-1`, then `token-number-2`, and so on. */
const COUNTING = sh('echo ran >> runs; echo "token-number-$(wc -l < runs | tr -d " ")"');

test("a command's output is the token, which is a secret", async () => {
  await using shop = await startShop({ tokens: { "token-number-1": "read" } });
  const step = { tool: "show_headers", expect: { contains: "nothing like it" } };
  const run = await playRondo(rondoFor({ url: shop.url, auth: COUNTING }, step), { args: ["--trace"] });
  expect(run.statuses).toEqual(["failed"]);
  expect(allText(run)).toContain("Bearer ***");
  expect(allText(run)).not.toContain("token-number-1");
});

test("no shell reads its arguments", async () => {
  const token = "$HOME;`id`*";
  await using shop = await startShop({ tokens: { [token]: "read" } });
  const run = await playRondo(rondoFor({ url: shop.url, auth: { command: ["echo", "<<word>>"] } }, GET_ORDER), {
    table: `word\n${token}\n`,
  });
  expect(run.code).toBe(0);
});

test("it runs again after a 401, and only then", async () => {
  const tokens = { "token-number-1": "write", "token-number-2": "write" };
  const before = (_request, _response, next) => {
    if (shop.deleted.length === 2) delete tokens["token-number-1"];
    next();
  };
  await using shop = await startShop({ tokens, before });
  const run = await playRondo(rondoFor({ url: shop.url, auth: COUNTING }, DELETE_ORDER), { table: idTable(5) });
  expect(run.code).toBe(0);
  expect(read(run, "runs")).toBe("ran\nran\n");
});

test("it runs again before a JWT expires", async () => {
  const exp = Math.ceil(Date.now() / 1000) + 4;
  const jwt = `e30.${Buffer.from(JSON.stringify({ exp })).toString("base64url")}.unsigned`;
  const admitted = async ({ body }, _response, next) => {
    if (body?.params?.arguments?.id === 1) await Bun.sleep(exp * 1000 - Date.now());
    next();
  };
  await using shop = await startShop({ tokens: { [jwt]: "write", "the-second-token": "write" }, admitted });
  const auth = sh('if [ -e ran ]; then echo the-second-token; else touch ran; echo "$1"; fi', jwt);
  await playRondo(rondoFor({ url: shop.url, auth }, DELETE_ORDER), { table: idTable(2) });
  const calls = shop.requests.filter(({ method }) => method === "tools/call");
  expect(calls.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${jwt}`, "Bearer the-second-token"]);
});

test.each([
  ["fails", sh("echo the vault is sealed | tr a-z A-Z >&2; exit 2"), "THE VAULT IS SEALED"],
  ["is missing", { command: ["no-such-vault"] }, "cannot start no-such-vault: command not found"],
  ["waits for input and prints nothing", { command: ["cat"] }, "the auth command printed no token"],
  ["prints a table", sh("echo key value; echo token $((6 * 7))-hidden"), "the auth command printed more than a token"],
  ["hangs", { command: ["sleep", "60"] }, "timed out after 1s"],
])("a command that %s is exit code 3", async (_, auth, message) => {
  await using shop = await startShop();
  const run = await playRondo(rondoFor({ url: shop.url, auth }, GET_ORDER), { args: ["--timeout", "1s"] });
  expect(run.code).toBe(3);
  expect(allText(run)).toContain(message);
  expect(allText(run)).not.toContain("42-hidden");
  expect(shop.requests).toEqual([]);
});
