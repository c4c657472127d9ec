// Showing and editing scripts' values.

/** @import { Page } from "playwright-core" */

import assert from "node:assert/strict";

import { select } from "./harness.js";
import { edit, gameTest, lua, sees } from "./support.js";

const VALUES = lua(`
  world:on("new_game", function()
    storage = { large = 1234567.125, almost = 0.99999, spaced = "a  b", unbroken = "a\\u{a0}b", whole = 1 }
    world:spawn { name = "Two  spaces" }
  end)
  world:system("watch", function() storage.kind, storage.tick = math.type(storage.whole), world.tick end)
`);

const LONG_TABLE = lua(`
  world:component("Bag", { items = {} })
  world:on("new_game", function()
    local items = world:spawn { name = "Bag" }:add("Bag").items
    items.size = 80
    for number = 1, 80 do items[("key%02d"):format(number)] = number end
  end)
  world:system("shrink", function()
    for _, bag in world:each("Bag") do
      for number = bag.items.size + 1, 80 do bag.items[("key%02d"):format(number)] = nil end
    end
  end)
`);

/**
 * @param {Page} page - The inspector.
 * @param {string} path - A field that it shows.
 * @returns {Promise<string>} Its value, as the browser has laid it out.
 */
function shown(page, path) {
  return page.getByLabel(`Edit ${path}`, { exact: true }).innerText();
}

gameTest("values and names are shown exactly", VALUES, async (page) => {
  assert.equal(await shown(page, "large"), "1234567.125");
  assert.equal(await shown(page, "almost"), "0.99999");
  assert.equal(await shown(page, "spaced"), '"a  b"');
  assert.equal(await shown(page, "unbroken"), '"a\\u{a0}b"');
  assert.equal(await page.locator("aside .name").innerText(), "Two  spaces");
});

gameTest("Enter in an untouched editor writes nothing", VALUES, async (page) => {
  /** @type {string[]} */
  const edited = [];
  page.on("request", (request) => {
    const question = request.postDataJSON();
    if (question?.ask === "edit") edited.push(question.path);
  });
  for (const path of ["large", "spaced", "tick"]) {
    await page.getByLabel(`Edit ${path}`).click();
    await page.getByLabel(path, { exact: true }).press("Enter");
    await page.getByLabel(`Edit ${path}`).waitFor();
  }
  await edit(page, "whole", "2");
  await sees(page.getByLabel("Edit whole"), /^2$/);
  assert.deepEqual(edited, ["whole"]);
});

gameTest("a number is an integer or a float as it is typed", VALUES, async (page) => {
  for (const [text, kind] of Object.entries({ 2.5: "float", "+7": "integer", "7.0": "float" })) {
    await edit(page, "whole", text);
    await sees(page.getByLabel("Edit kind"), kind);
  }
  await edit(page, "whole", "7");
  await sees(page.getByLabel("Edit whole"), /^7$/);
});

gameTest("a long table is sorted across its pages, and no page is blank", LONG_TABLE, async (page) => {
  await select(page, "Bag");
  const card = page.getByRole("region", { name: "Bag" });
  const keys = Array.from({ length: 80 }, (_, index) => `items.key${String(index + 1).padStart(2, "0")}`);
  const paths = [...keys, "items.size"];
  for (const skip of [0, 25, 50, 75]) {
    if (skip > 0) await card.getByLabel("Next page").click();
    await sees(card.locator("dt"), paths[skip] ?? "");
    assert.deepEqual(await card.locator("dt").allTextContents(), paths.slice(skip, skip + 25));
  }

  await edit(page, "items.size", "30");
  await sees(card, "26–31 of 31");
  await sees(card.locator("dt"), "items.key26");

  await card.getByLabel("Filter").fill("no such key");
  await sees(card, "No field matches.");
});
