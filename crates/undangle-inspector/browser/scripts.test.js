// What only scripts' code holds: where tasks wait, and references in variables.

import assert from "node:assert/strict";

import { select } from "./harness.js";
import { gameTest, lua, sees } from "./support.js";

const MARKUP = "<img src=x onerror=alert(1)>";

const HUNT = lua(`local queue = {}
local function chase(prey)
  world:wait(1000)
end
world:on("new_game", function()
  local orc, guard = world:spawn { name = "${MARKUP}" }, world:spawn { name = "Guard" }
  queue[1] = { target = orc }
  guard:task(function()
    chase(queue[1].target)
  end)
  world:task(function() world:wait_for(guard, "${MARKUP}") end)
  world:after(0.05, function()
    queue[1].target:despawn()
    error("lost 5v5: " .. select(2, pcall(function() return queue[1].target.name end)))
  end)
end)`);

gameTest("each task shows where it waits, and for what", HUNT, async (page) => {
  await page.getByRole("link", { name: "Tasks" }).click();
  const rows = page.locator(".tasks tbody tr");
  await sees(rows, /Guard.*main\.lua:8.*main\.lua:3 in main\.lua:chase.*main\.lua:9 in .*in [\d.]+ s/);
  await sees(rows.filter({ hasText: /world.*main\.lua:11 in .*Guard/ }), MARKUP);
  assert.equal(await rows.count(), 2);
  assert.equal(await page.locator("main img").count(), 0);

  await select(page, "Guard");
  await sees(page.locator(".incoming .node"), /task.*at main\.lua:3, in [\d.]+ s/);
  await sees(page.locator(".outgoing .node.dead"), "main.lua: local prey (task from main.lua:8)");
});

gameTest("a handle in an error leads to the variables that hold it", HUNT, async (page) => {
  await page.getByRole("link", { name: "Errors 1" }).click();
  const message = page.locator(".failure .message");
  await sees(message, MARKUP);
  assert.deepEqual(await message.getByRole("link").allTextContents(), ["0v1"]);
  assert.equal(await page.locator("main img").count(), 0);

  await message.getByRole("link").click();
  await sees(page.locator(".banner.dead"), "despawned at main.lua:13");
  await sees(page.locator(".incoming .node"), "main.lua: local queue[1].target");
  await sees(page.locator(".incoming .node"), /Guard.*main\.lua: local prey/);

  await page.getByRole("link", { name: "Stale references" }).click();
  await sees(page.locator("tbody tr"), /main\.lua: local queue\[1\]\.target.*despawned at main\.lua:13/);
  assert.equal(await page.locator("tbody tr").count(), 2);
});
