// Games that `undangle pack --web` has built, in headless Chromium. It needs what that command needs.

import assert from "node:assert/strict";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFile, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

import { launch } from "../../undangle-inspector/browser/harness.js";
import * as starter from "./starter.js";

const { HEIGHT, WIDTH, difference, makeStarter, pixelsOf, scratch, undangle, until, walkAndRewind } = starter;
const FIXTURES = fileURLToPath(new URL("../tests/fixtures", import.meta.url));
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

const server = createServer((request, response) => {
  const path = join(scratch, new URL(request.url, "http://localhost").pathname);
  readFile(path, (error, bytes) => {
    response.writeHead(error ? 404 : 200, {
      "content-type": TYPES[extname(path)] ?? "application/octet-stream",
    });
    response.end(bytes);
  });
}).listen(0, "127.0.0.1");
await once(server, "listening");
const browser = await launch();
after(() => browser.close().then(() => server.close()));

/** Packs a game, and gives a tab for it with all that its page has said. */
async function prepare(context, folder, name) {
  undangle("pack", folder, "--web", "-o", join(scratch, name));
  const page = await browser.newPage({ viewport: { width: WIDTH, height: HEIGHT } });
  context.after(() => page.close());
  const said = [];
  page.on("console", (message) => said.push(message.text()));
  page.on("pageerror", (error) => assert.fail(error));
  const go = (query = "") =>
    page.goto(`http://127.0.0.1:${server.address().port}/${name}/index.html${query}`);
  return { page, said, go };
}

test("the starter is played and rewound, and its quick save outlasts the page", async (context) => {
  const { folder, first } = makeStarter("starter");
  const { page, said, go } = await prepare(context, folder, "glade");
  const keys = ["down", "up", "press"].map((verb) => [verb, (key) => page.keyboard[verb](key)]);
  const screen = { ...Object.fromEntries(keys), capture: async () => pixelsOf(await page.screenshot()) };
  await go();
  await walkAndRewind(screen, first);
  assert.equal(await page.title(), "The glade");

  await go();
  await until("the game shows", async () => difference(await screen.capture(), first) < 0.05);
  await screen.press("F9");
  await until("the quick save is back", async () => difference(await screen.capture(), first) > 0.1);
  assert.deepEqual(said, []);
});

test("a save and a recording give the checksums that they do on Linux", async (context) => {
  const trial = join(FIXTURES, "trial");
  const { said, go } = await prepare(context, trial, "trial");
  for (const [option, file, ticks] of [
    ["load", "trial.sav", 300],
    ["replay", "trial.replay", 1e6],
  ]) {
    copyFileSync(join(FIXTURES, file), join(scratch, "trial", file));
    const here = undangle(
      "run",
      trial,
      `--${option}`,
      join(FIXTURES, file),
      `--ticks=${ticks}`,
      "--checksum",
    );
    await go(`?${option}=${file}&ticks=${ticks}`);
    await until("it has ended", () => said.length > 0);
    assert.deepEqual(said.splice(0), [/checksum: \w+/.exec(here)[0]]);
  }
});

test("the budget stops an endless loop", async (context) => {
  const folder = join(scratch, "endless");
  mkdirSync(folder);
  writeFileSync(join(folder, "main.lua"), "function undangle.update() while true do pcall(error) end end");
  const { said, go } = await prepare(context, folder, "stopped");
  await go();
  await until("it is stopped", () => said.some((line) => /main\.lua:1:.*budget/.test(line)));
});
