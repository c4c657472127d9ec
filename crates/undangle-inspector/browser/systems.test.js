// The times of systems.

import assert from "node:assert/strict";
import { test } from "node:test";

import { recentMean, record } from "../page/timings.js";
import { gameTest, lua, pause, sees, tickOf } from "./support.js";

const UNEVEN = lua(`
  local function burn(seconds)
    local start = os.clock()
    while os.clock() - start < seconds do end
  end
  world:system("steady", function() burn(0.003) end)
  world:system("spike", function() if world.tick % 60 == 0 then burn(0.09) end end)
`);

/**
 * @param {string} text - A time as the page shows it.
 * @returns {number} It in milliseconds.
 */
function milliseconds(text) {
  return parseFloat(text) / (text.endsWith("µs") ? 1000 : 1);
}

gameTest("the page gives the figures of the closing summary", UNEVEN, async (page, game) => {
  await page.getByRole("link", { name: "Systems" }).click();
  await page.locator(".chart").waitFor();
  assert.deepEqual(await page.locator(".chart .bars").allTextContents(), ["steady", "spike"]);
  while ((await tickOf(page)) < 130) await sees(page.locator("tbody tr"), "spike");
  await pause(page);

  const onPage = new Map();
  for (const name of ["steady", "spike"]) {
    const figures = await page.locator("tr", { hasText: name }).locator(".figure").allTextContents();
    onPage.set(name, figures.map(milliseconds));
  }
  const summary = await game.stop("SIGINT");
  for (const [name, [, ...figures]] of onPage) {
    const line = new RegExp(`${name} .* (\\S+) ms a tick +(\\S+) ms at most`).exec(summary);
    // The page rounds to three digits.
    const agrees = [0, 1].every(
      (column) => Math.abs(figures[column] / Number(line?.[column + 1]) - 1) < 0.01,
    );
    assert.ok(agrees, `the page has ${figures} for ${name}, and the summary is:\n${summary}`);
  }
});

test("a recent mean weighs each sample by its ticks", () => {
  const alone = { schedule: "tick", beside: [], beside_count: 0, on_threads: false };
  /** @type {(ticks: number, seconds: number) => void} */
  const sample = (ticks, seconds) =>
    record({
      ticks_run: ticks,
      timed_since: 0,
      systems: [{ name: "spike", ticks, seconds, slowest_seconds: 0, ...alone }],
    });
  sample(0, 0);
  sample(59, 0);
  sample(60, 0.09);
  assert.equal(recentMean("spike"), 1.5);
});
