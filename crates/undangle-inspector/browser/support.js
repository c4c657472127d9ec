// What the page's tests share. Each test has a game of its own, and waits only for what it sees.

/** @import { Locator, Page } from "playwright-core" */
/** @import { Game } from "./harness.js" */

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { launch, startGame } from "./harness.js";

const browser = await launch();
const folders = mkdtempSync(join(tmpdir(), "undangle-"));
after(() => browser.close());
after(() => rmSync(folders, { recursive: true }));

/**
 * Adds a test that also fails on any dialog, script error or request to another address.
 * @template {Game} Started
 * @param {string} name - What it shows.
 * @param {() => Promise<Started>} start - Starts its game.
 * @param {(page: Page, game: Started) => Promise<void>} body - The test.
 */
export function gameTest(name, start, body) {
  test(name, async (context) => {
    const game = await start();
    context.after(() => game.stop());
    const page = await (await browser.newContext()).newPage();
    context.after(() => page.context().close());

    /** @type {string[]} */
    const problems = [];
    page.on("dialog", (dialog) => problems.push(`dialog: ${dialog.message()}`));
    page.on("pageerror", (error) => problems.push(`error: ${error.stack}`));
    page.on("request", (request) => request.url().startsWith(game.address) || problems.push(request.url()));
    await page.goto(game.address);
    await body(page, game).finally(() => assert.deepEqual(problems, []));
  });
}

/**
 * @param {string} source - A game's main.lua.
 * @param {string[]} options - More options of `undangle run`.
 * @returns {() => Promise<Game & { script: string }>} What starts it, and gives the script's path too.
 */
export function lua(source, ...options) {
  return async () => {
    const folder = mkdtempSync(join(folders, "game-"));
    const script = join(folder, "main.lua");
    writeFileSync(script, source);
    return { ...(await startGame(folder, options)), script };
  };
}

/**
 * @param {Locator} place - Where to look.
 * @param {string | RegExp} text - What must come to be there.
 */
export function sees(place, text) {
  return place.filter({ hasText: text }).first().waitFor();
}

/**
 * @param {Page} page - The inspector.
 * @param {string} path - A field that it shows.
 * @param {string} text - What to type there.
 */
export async function edit(page, path, text) {
  await page.getByLabel(`Edit ${path}`, { exact: true }).click();
  await page.getByLabel(path, { exact: true }).fill(text);
  await page.keyboard.press("Enter");
}

/**
 * @param {Page} page - The inspector.
 * @returns {Promise<number>} The tick that it shows.
 */
export async function tickOf(page) {
  return Number((await page.locator("#tick").innerText()).replaceAll(",", ""));
}

/**
 * @param {Page} page - The inspector.
 * @returns {Promise<number>} The tick on which it has paused the game.
 */
export async function pause(page) {
  await page.getByRole("button", { name: "Pause" }).click();
  await page.getByRole("button", { name: "Resume" }).waitFor();
  return tickOf(page);
}

/**
 * Steps a paused game, and waits for the tick that must follow.
 * @param {Page} page - The inspector.
 */
export async function step(page) {
  const next = (await tickOf(page)) + 1;
  await page.getByRole("button", { name: "Step" }).click();
  await sees(page.locator("#tick"), new RegExp(`^${next.toLocaleString("en")}$`));
}
