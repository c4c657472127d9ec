// The player's window, on the X display that this is given.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as starter from "./starter.js";

const { UNDANGLE, difference, makeStarter, scratch, undangle, until, walkAndRewind } = starter;
const X_NAMES = { ArrowDown: "Down", Space: "space" };

const SOUND_SOCKET = join(scratch, "sound");
// There is no sound device, unless a test starts a server there.
process.env.PULSE_SERVER = `unix:${SOUND_SOCKET}`;

/** Starts a program, and waits for its window. */
async function open(context, program, words) {
  const game = spawn(program, words, { stdio: ["ignore", "inherit", "pipe"] });
  context.after(() => game.kill("SIGKILL"));
  let said = "";
  game.stderr.on("data", (text) => (said += text));
  const ended = once(game, "close").then(([code]) => ({ code, said }));

  const search = ["search", "--onlyvisible", "--pid", String(game.pid)];
  const window = await until("its window opens", () => spawnSync("xdotool", search).stdout.toString().trim());
  execFileSync("xdotool", ["windowfocus", "--sync", window]);
  const key = (verb) => (name) => execFileSync("xdotool", [verb, X_NAMES[name] ?? name]);
  const capture = () =>
    execFileSync("import", ["-window", window, "-depth", "8", "rgb:-"], { maxBuffer: 1 << 24 });
  return { down: key("keydown"), up: key("keyup"), press: key("key"), capture, ended };
}

test("the starter is played, rewound, loaded and replayed", async (context) => {
  const [{ folder, first }, recording] = [makeStarter("played"), join(scratch, "played.replay")];
  const screen = await open(context, UNDANGLE, ["play", folder, "--record", recording]);
  await walkAndRewind(screen, first);
  screen.press("F9");
  await until("the quick save is back", () => difference(screen.capture(), first) > 0.1);
  screen.press("Space");
  screen.press("Escape");
  const { code, said } = await screen.ended;
  assert.equal(code, 0, said);
  assert.match(undangle("run", folder, "--replay", recording), /ends as the recording did/);
});

test("an error shows in the window, and the game goes on once it is mended", async (context) => {
  const { folder, first } = makeStarter("edited");
  const screen = await open(context, UNDANGLE, ["play", folder]);
  const main = join(folder, "main.lua");
  const text = readFileSync(main, "utf8");
  writeFileSync(main, text.replace("graphics.drawLevel", "graphics.drawLevle"));
  await until("the error shows", () => difference(screen.capture(), first) > 0.9);
  writeFileSync(main, text);
  await until("the game goes on", () => difference(screen.capture(), first) < 0.05);
  screen.press("Escape");
  const { code, said } = await screen.ended;
  assert.equal(code, 0, said);
  assert.match(said, /main\.lua:\d+:.*drawLevle/);
});

test("a packed game needs nothing else, and keeps its saves beside it", async (context) => {
  const [{ folder, first }, program] = [makeStarter("packed"), join(scratch, "glade")];
  undangle("pack", folder, "-o", program);
  rmSync(folder, { recursive: true });
  const screen = await open(context, program, []);
  await walkAndRewind(screen, first);
  screen.press("Escape");
  assert.equal((await screen.ended).code, 0);
  assert.match(readFileSync(`${program}.saves/quick/last`, "latin1"), /UDL/);
});

test("a spark is heard", async (context) => {
  const modules = ["null-sink", `native-protocol-unix auth-anonymous=1 socket=${SOUND_SOCKET}`];
  const words = [
    "-n",
    "--use-pid-file=no",
    "--exit-idle-time=-1",
    ...modules.map((it) => `--load=module-${it}`),
  ];
  const env = { ...process.env, HOME: scratch, XDG_RUNTIME_DIR: scratch };
  const server = spawn("pulseaudio", words, { stdio: "ignore", env });
  context.after(() => server.kill("SIGKILL"));
  await until("the sound server is up", () => existsSync(SOUND_SOCKET));

  const ear = spawn("parec", ["--device=@DEFAULT_MONITOR@", "--format=s16le", "--latency-msec=20"]);
  context.after(() => ear.kill("SIGKILL"));
  let isHeard = false;
  ear.stdout.on("data", (bytes) => (isHeard ||= bytes.some((byte) => byte !== 0)));
  const { folder, first } = makeStarter("heard");
  const screen = await open(context, UNDANGLE, ["play", folder]);
  await until("the game shows", () => difference(screen.capture(), first) < 0.05);
  assert.equal(isHeard, false);
  screen.press("Space");
  await until("it is heard", () => isHeard);
});
