// Runs the game in ./game under `undangle run --inspect`, and opens its page in headless Chromium.

/** @import { Browser, Page } from "playwright-core" */

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const GAME = fileURLToPath(new URL("game", import.meta.url));
const UNDANGLE =
  process.env.UNDANGLE ?? fileURLToPath(new URL("../../../target/debug/undangle", import.meta.url));

/** @returns {Promise<Browser>} The Chromium that `CHROMIUM` names, or the one on the path. */
export function launch() {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** @returns {Promise<{ address: string, stop: () => Promise<unknown> }>} A running game. */
export async function startGame() {
  const game = spawn(UNDANGLE, ["run", GAME, "--inspect"], { stdio: ["ignore", "inherit", "pipe"] });
  const ended = once(game, "close");
  const [line] = await Promise.race([once(createInterface(game.stderr), "line"), ended]);
  const stop = () => {
    game.kill();
    return ended;
  };
  const address = /^inspector: (\S+)$/.exec(line)?.[1];
  if (address) return { address, stop };
  await stop();
  throw new Error(`the game printed no address, but: ${line}`);
}

/**
 * Searches for an entity, and goes to its page.
 * @param {Page} page - The inspector.
 * @param {string} name - The entity's name.
 */
export async function select(page, name) {
  await page.getByRole("searchbox").fill(name);
  await page.getByRole("heading", { name: "Matches" }).waitFor();
  await page.locator("aside").getByText(name, { exact: true }).click();
  await page.locator("h1").getByText(name, { exact: true }).waitFor();
}
