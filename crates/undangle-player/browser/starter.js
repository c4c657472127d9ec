// Plays the starter with real keys, and compares pictures, whatever shows it.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const UNDANGLE = fileURLToPath(new URL("../../../target/debug/undangle", import.meta.url));
export const [WIDTH, HEIGHT] = [960, 576];
/** The player writes its notices into the rows below these. */
const ROWS = HEIGHT - 60;

export const scratch = mkdtempSync(join(tmpdir(), "undangle-"));
after(() => rmSync(scratch, { recursive: true }));

/** Runs the command, which must succeed, and gives what it has said. */
export function undangle(...words) {
  const { status, stderr } = spawnSync(UNDANGLE, words, { encoding: "utf8" });
  assert.equal(status, 0, stderr);
  return stderr;
}

/** Gives the red, green and blue of each pixel of a PNG. */
export function pixelsOf(png) {
  return execFileSync("convert", ["png:-", "-depth", "8", "rgb:-"], { input: png, maxBuffer: 1 << 24 });
}

/** Makes the starter, and gives its folder and its first frame as `undangle run` draws it. */
export function makeStarter(name) {
  const [folder, file] = [join(scratch, name), join(scratch, `${name}.png`)];
  undangle("new", folder);
  undangle("run", folder, "--ticks", "0", "--screenshot", file);
  return { folder, first: pixelsOf(readFileSync(file)) };
}

/** Gives the share of the pixels in which two pictures differ by more than rounding. */
export function difference(one, other) {
  let count = 0;
  for (let index = 0; index < 3 * WIDTH * ROWS; index += 3) {
    count += [0, 1, 2].some((part) => !(Math.abs(one[index + part] - other[index + part]) <= 2));
  }
  return count / (WIDTH * ROWS);
}

/** Waits until a function gives something, and returns that. */
export async function until(what, find) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(50)) {
    const found = await find();
    if (found) return found;
  }
  assert.fail(`waited in vain until ${what}`);
}

/** Holds a key until the picture is as wanted, and gives that picture. */
export async function holdUntil(screen, key, what, isWanted) {
  await screen.down(key);
  const picture = await until(what, async () => [await screen.capture()].find(isWanted));
  await screen.up(key);
  return picture;
}

/** Walks until the camera has moved, casts and saves; then rewinds to the very first frame. */
export async function walkAndRewind(screen, first) {
  await until("the game shows", async () => difference(await screen.capture(), first) < 0.05);
  await holdUntil(screen, "ArrowDown", "the view has moved", (it) => difference(it, first) > 0.15);
  for (const key of ["Space", "F5"]) await screen.press(key);
  await holdUntil(screen, "F8", "it has been rewound", (it) => difference(it, first) === 0);
}
