// Runs games with their inspector on, and opens their pages in headless Chromium.

/** @import { Browser, Page } from "playwright-core" */

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const SCENE = fileURLToPath(new URL("game", import.meta.url));
const BUILT = resolve(
  fileURLToPath(new URL("../../..", import.meta.url)),
  process.env.CARGO_TARGET_DIR ?? "target",
  "debug",
);
const UNDANGLE = process.env.UNDANGLE ?? join(BUILT, "undangle");

/**
 * @typedef {object} Game
 * @property {string} address - That of its page.
 * @property {(signal?: NodeJS.Signals) => Promise<string>} stop - Ends it, and gives all of its stderr.
 */

/** @returns {Promise<Browser>} The Chromium that `CHROMIUM` names, or the one on the path. */
export function launch() {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * @param {string} [folder] - A Lua game. Without one it is the scene in ./game.
 * @param {string[]} [options] - More options of `undangle run`.
 * @returns {Promise<Game>} The running game.
 */
export function startGame(folder = SCENE, options = []) {
  return start(UNDANGLE, ["run", folder, ...options, "--inspect"]);
}

/** @returns {Promise<Game>} The running game of examples/village.rs. */
export function startRustGame() {
  return start(join(BUILT, "examples", "village"), []);
}

/**
 * @param {string} program - One whose first line on stderr has its inspector's address.
 * @param {string[]} words - Its arguments.
 * @returns {Promise<Game>} The running game.
 */
async function start(program, words) {
  const game = spawn(program, words, { stdio: ["ignore", "inherit", "pipe"] });
  const ended = once(game, "close");
  let output = "";
  const lines = createInterface(game.stderr).on("line", (text) => (output += `${text}\n`));
  const [line] = await Promise.race([once(lines, "line"), ended]);
  /** @type {Game["stop"]} */
  const stop = async (signal = "SIGKILL") => {
    game.kill(signal);
    await ended;
    return output;
  };
  const address = /^inspector: (\S+)$/.exec(line)?.[1];
  if (address) return { address, stop };
  throw new Error(`the game printed no address, but: ${await stop()}`);
}

/**
 * Searches for an entity, and goes to its page.
 * @param {Page} page - The inspector.
 * @param {string} name - The entity's name.
 */
export async function select(page, name) {
  await page.getByRole("searchbox").fill(name);
  await page.getByRole("heading", { name: "Matches" }).waitFor();
  await page.locator("aside .name").getByText(name, { exact: true }).click();
  await page.locator("h1").getByText(name, { exact: true }).waitFor();
}
