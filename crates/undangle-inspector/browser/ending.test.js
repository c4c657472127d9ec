// What the page says of failures, and of a game that has ended.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";

import { startGame } from "./harness.js";
import { gameTest, lua, sees } from "./support.js";

/** Fails 60 ticks after `storage.is_lit` is set. */
const FUSE = `
  world:on("new_game", function() storage = { is_lit = false, burnt = 0 } end)
  world:system("fuse", function()
    if storage.is_lit then storage.burnt = storage.burnt + 1 end
    if storage.burnt == 60 then error("bang") end
  end)
`;

gameTest("the error that ends a strict game is listed", lua(FUSE, "--strict"), async (page) => {
  await page.getByLabel("Edit is_lit").click();
  await page.getByRole("link", { name: "Errors" }).click();
  await sees(page.locator(".failure"), /fuse.*bang/);
  await sees(page.getByRole("alert"), "the game has ended, on tick");
  assert.equal(await page.getByText("Nothing has failed").count(), 0);
});

gameTest("that error is there when Errors is opened only afterwards", lua(FUSE, "--strict"), async (page) => {
  await page.getByLabel("Edit is_lit").click();
  await page.waitForEvent("requestfailed");
  await page.getByRole("link", { name: "Errors 1" }).click();
  await sees(page.locator(".failure"), /fuse.*bang/);
});

gameTest("a reload that has failed is listed", lua("", "--watch"), async (page, game) => {
  await page.getByRole("link", { name: "Errors" }).click();
  await sees(page.locator("main"), "Nothing has failed.");
  writeFileSync(game.script, "return = ");
  await sees(page.locator(".failure"), /cannot reload.*main\.lua:1/);
});

gameTest("a game that is killed is not said to be free of failures", startGame, async (page, game) => {
  await page.getByRole("link", { name: "Errors" }).click();
  await sees(page.locator("main"), "Nothing has failed.");
  await game.stop();
  await sees(page.locator(".notice"), /has not heard from the game since tick \d/);
  assert.equal(await page.getByText("Nothing has failed").count(), 0);
});

gameTest(
  "after the end the list is greyed, and nothing old is given as an answer",
  startGame,
  async (page, game) => {
    const side = page.locator("aside");
    await sees(side.locator(".row"), "Wolf");
    await game.stop();
    await sees(page.getByRole("alert"), "the game has ended");
    await sees(page.locator("aside.outdated"), "Wolf");

    await page.getByRole("searchbox").fill("Ranger");
    await sees(side, /Matches.*Not known: the game has ended\./);
    assert.equal(await side.locator(".row").count(), 0);

    await page.getByRole("link", { name: "Stale references" }).click();
    await sees(page.locator("main"), /Stale references.*Not known: the game has ended\./);
  },
);
