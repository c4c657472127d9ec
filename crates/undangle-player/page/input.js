// Turns the browser's events into the messages of src/bin/web.rs.

/** The player's number for each of the browser's mouse buttons. */
const MOUSE_BUTTONS = [1, 3, 2, 4, 5];
/** Where each of the player's gamepad buttons is in the browser's standard layout. */
const GAMEPAD_BUTTONS = [0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15, 16];
const TRIGGERS = [6, 7];
/** How far a wheel scrolls for one notch. */
const PIXELS_A_NOTCH = 100;

/**
 * Passes on the keyboard and the mouse.
 * @param {HTMLCanvasElement} canvas - What shows the game.
 * @param {(message: unknown) => void} send - Gives the program a message.
 */
export function listen(canvas, send) {
  addEventListener("keydown", (event) => {
    // The browser keeps its shortcuts, and its keys for the full screen and for its tools.
    const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey);
    if (!isShortcut && event.code !== "F11" && event.code !== "F12") event.preventDefault();
    if (!event.repeat) send({ Key: [event.code, true] });
    if (!isShortcut && [...event.key].length === 1) send({ Event: { TextInput: event.key } });
  });
  addEventListener("keyup", (event) => send({ Key: [event.code, false] }));
  addEventListener("blur", () => send("Blur"));

  /** @type {(event: MouseEvent) => void} */
  const move = (event) => send({ Event: { MouseMoved: pointInPicture(canvas, event) } });
  /** @type {(kind: string) => (event: MouseEvent) => void} */
  const click = (kind) => (event) => {
    move(event);
    send({ Event: { [kind]: MOUSE_BUTTONS[event.button] ?? 0 } });
  };
  addEventListener("mousemove", move);
  addEventListener("mousedown", click("MousePressed"));
  addEventListener("mouseup", click("MouseReleased"));
  addEventListener("contextmenu", (event) => event.preventDefault());
  addEventListener("wheel", ({ deltaX, deltaY }) => {
    send({ Event: { WheelMoved: [deltaX / PIXELS_A_NOTCH, -deltaY / PIXELS_A_NOTCH] } });
  });
}

/** @returns {{ buttons: boolean[], axes: number[] }[]} The state of each gamepad that is connected. */
export function readGamepads() {
  // A page that is not secure, or a frame without the permission, has none.
  let all;
  try {
    all = navigator.getGamepads().filter((gamepad) => gamepad !== null);
  } catch {
    return [];
  }
  return all.map(({ buttons, axes }) => ({
    buttons: GAMEPAD_BUTTONS.map((index) => buttons[index]?.pressed ?? false),
    axes: [
      ...[0, 1, 2, 3].map((index) => axes[index] ?? 0),
      ...TRIGGERS.map((index) => buttons[index]?.value ?? 0),
    ],
  }));
}

/**
 * @param {HTMLCanvasElement} canvas - What shows the game, scaled to fit the page.
 * @param {MouseEvent} event - Where the pointer is.
 * @returns {number[]} The pixel of the picture that is there.
 */
function pointInPicture({ width, height, clientWidth, clientHeight }, { clientX, clientY }) {
  const scale = Math.min(clientWidth / width, clientHeight / height);
  const x = (clientX - clientWidth / 2) / scale + width / 2;
  const y = (clientY - clientHeight / 2) / scale + height / 2;
  return [Math.floor(x), Math.floor(y)];
}
