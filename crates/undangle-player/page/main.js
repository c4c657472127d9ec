// Fetches the game, starts the program, and shows its frames.

/** @import { Program } from "./undangle-web.js" */

import { listen, readGamepads } from "./input.js";
import { Speaker } from "./sound.js";
import instantiate from "./undangle-web.js";

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const status = /** @type {HTMLElement} */ (document.querySelector("[role=status]"));
const asked = new URLSearchParams(location.search);

/**
 * Gives the program a file from beside the page.
 * @param {Program} program - The program.
 * @param {string} name - The file's name, which may come from the page's address.
 * @param {string} path - Where the program expects it.
 */
async function fetchFile(program, name, path) {
  const response = await fetch(`./${encodeURIComponent(name)}`);
  if (!response.ok) throw new Error(`cannot fetch ${name}: ${response.status}`);
  program.FS.writeFile(path, new Uint8Array(await response.arrayBuffer()));
}

/**
 * Gives the program a folder that the browser keeps for this page alone.
 * @param {Program} program - The program.
 * @returns {Promise<string>} Its path.
 */
async function mountSaves({ FS, IDBFS }) {
  const path = `/saves/${encodeURIComponent(new URL(".", location.href).pathname)}`;
  FS.mkdirTree(path);
  FS.mount(IDBFS, { autoPersist: true }, path);
  const failure = await new Promise((resolve) => FS.syncfs(true, resolve));
  status.textContent = failure ? "This browser keeps no saves: they last until the page is closed." : "";
  return path;
}

/**
 * Plays for some time, and shows the frame.
 * @param {Program} program - The program.
 * @param {number} seconds - The time since the last frame.
 * @returns {boolean} Whether the game goes on.
 */
function showFrame(program, seconds) {
  const address = program._undangle_frame(seconds);
  const memory = program.HEAPU8.buffer;
  const [pixels, width = 1, height = 1, title, titleLength, isOver] = new Uint32Array(memory, address, 6);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const image = new ImageData(new Uint8ClampedArray(memory, pixels, 4 * width * height), width);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  const text = new TextDecoder().decode(new Uint8Array(memory, title, titleLength).slice());
  if (document.title !== text) document.title = text;
  return !isOver;
}

async function play() {
  const program = await instantiate({ noInitialRun: true });
  await fetchFile(program, "game.tar", "/game.tar");
  for (const option of ["load", "replay"]) {
    const name = asked.get(option);
    if (name) await fetchFile(program, name, `/${option}`);
  }
  const [seed, ticks] = ["seed", "ticks"].map((option) => parseInt(asked.get(option) ?? ""));
  program.callMain([JSON.stringify({ saves: await mountSaves(program), seed, ticks })]);

  /** @type {(message: unknown) => void} */
  const send = (message) => program.ccall("undangle_send", null, ["string"], [JSON.stringify(message)]);
  const speaker = new Speaker(program);
  listen(canvas, send);
  for (let last = performance.now(), goesOn = true; goesOn;) {
    const now = await new Promise(requestAnimationFrame);
    send({ Gamepads: readGamepads() });
    const seconds = (now - last) / 1000;
    goesOn = showFrame(program, seconds);
    speaker.feed(seconds);
    last = now;
  }
  status.textContent = "The game has ended.";
}

play().catch((error) => {
  status.textContent = String(error);
  throw error;
});
