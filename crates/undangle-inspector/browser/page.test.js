// The page, as a person uses it.

/** @import { Page } from "playwright-core" */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { select, startGame } from "./harness.js";
import { edit, gameTest, pause, sees, step, tickOf } from "./support.js";

const MARKUP = "<img src=x onerror=alert(1)>";
const SCRIPT = readFileSync(new URL("game/main.lua", import.meta.url), "utf8").split("\n");
const DESPAWN_LINE = 1 + SCRIPT.findIndex((line) => line.includes("e:despawn()"));
const DESPAWNED = new RegExp(`despawned at \\S*main\\.lua:${DESPAWN_LINE} on tick \\d+`);

/**
 * Adds a test of the scene in ./game.
 * @param {string} name - What it shows.
 * @param {(page: Page) => Promise<void>} body - The test.
 */
function pageTest(name, body) {
  gameTest(name, startGame, body);
}

/**
 * Has the game's script despawn an entity. Another tab does it, so that `page` is left as it is.
 * @param {Page} page - The inspector.
 * @param {string} name - The entity.
 */
async function despawn(page, name) {
  const tab = await page.context().newPage();
  await tab.goto(new URL("#world", page.url()).href);
  await edit(tab, "doomed", name);
  await tab.getByLabel("Edit doomed").waitFor();
  await tab.close();
}

pageTest("a reference is followed, and goes dead with its cause", async (page) => {
  await select(page, "Ranger");
  await page.locator(".outgoing .node.alive", { hasText: "Hunter.prey" }).click();
  await sees(page.locator("h1"), "Wolf");
  await page.locator(".incoming .node", { hasText: "Ranger" }).click();
  await sees(page.locator(".outgoing .node.alive"), "Wolf");

  await despawn(page, "Wolf");
  const wolf = page.locator(".outgoing .node.dead", { hasText: "Wolf" });
  await sees(wolf, DESPAWNED);
  await sees(page.locator(".field", { hasText: "prey" }), DESPAWNED);

  await wolf.click();
  await sees(page.locator(".banner.dead"), DESPAWNED);
  await sees(page.locator(".incoming .node"), "Hunter.prey");

  await page.getByRole("link", { name: "Stale references" }).click();
  await sees(page.locator("tr", { hasText: /Ranger.*Hunter\.prey.*Wolf/ }), DESPAWNED);
  assert.equal(await page.locator("tbody tr").count(), 2);
});

pageTest("the graph shows every kind of referrer, and a shared entity why it is alive", async (page) => {
  await select(page, "Ranger");
  const referrers = [
    /Longbow.*child/,
    /Hound.*link.*Follows/,
    /Hound.*listener.*despawn/,
    /Cleric.*field.*Healer\.patient/,
    /storage.*field.*leader/,
    /regenerate.*timer.*every 2 s/,
  ];
  for (const referrer of referrers) await sees(page.locator(".incoming .node"), referrer);
  assert.equal(await page.locator(".edges").first().locator(".line").count(), referrers.length);

  await page.locator(".outgoing .node", { hasText: /Banner.*held/ }).click();
  await sees(page.locator(".lifeline"), /Ranger.*keeps.*Banner/);
});

pageTest("a field is edited, and a wrong value is refused", async (page) => {
  await select(page, "Wolf");
  await edit(page, "hp", "42");
  await page.reload();
  await sees(page.getByLabel("Edit hp"), /^42$/);

  await page.getByLabel("Edit poisoned").click();
  await sees(page.getByLabel("Edit poisoned"), "true");

  await edit(page, "hp", "plenty");
  await sees(page.getByRole("alert"), 'expected a number, got "plenty"');
  await page.keyboard.press("Escape");
  await sees(page.getByLabel("Edit hp"), /^42$/);
});

pageTest("a long value is paged and filtered", async (page) => {
  await select(page, "Swarm");
  const card = page.getByRole("region", { name: "Roster" });
  await card.getByLabel("Next page").click();
  await sees(card.locator(".field").first(), /members\[26\].*Bat 26/);
  await card.getByLabel("Filter").fill("[117");
  await sees(card.locator("dl"), /^members\[117\]Bat 117\d+v\d+$/);
});

pageTest("names, values and errors are text, never markup", async (page) => {
  const ensureNoImage = async () => assert.equal(await page.locator("img:not(.brand img)").count(), 0);
  await select(page, MARKUP);
  assert.equal(await page.locator("h1 .name").textContent(), MARKUP);
  await sees(page.locator(".centre"), MARKUP);
  await sees(page.getByLabel("Edit cry"), MARKUP);
  await ensureNoImage();

  await despawn(page, MARKUP);
  await page.getByRole("link", { name: "Errors 1" }).click();
  await sees(page.locator(".failure"), MARKUP);
  await ensureNoImage();
});

pageTest("the game is paused, stepped and resumed", async (page) => {
  const pausedAt = await pause(page);
  await step(page);
  await step(page);
  await page.keyboard.press("p");
  while ((await tickOf(page)) < pausedAt + 10) await page.getByRole("button", { name: "Pause" }).waitFor();
});

pageTest(
  "entities are found through the hierarchy, by filter and by name, a page at a time",
  async (page) => {
    const [side, total] = [page.locator("aside"), page.locator("aside > .caption .total")];
    await side.locator(".row", { hasText: "Party" }).getByLabel("Children").click();
    await sees(side.locator("ul ul"), /Ranger.*Cleric.*Hound/);

    await side.getByRole("button", { name: "Hostile" }).click();
    await sees(total, "1–50 of 121");
    await side.getByLabel("Next page").click();
    await sees(side.locator(".row"), "Bat 99");
    await side.getByRole("button", { name: "Health" }).dblclick();
    await sees(total, "1–50 of 120");
    await page.getByRole("searchbox").fill("120 BAT");
    await sees(total, /^1$/);
    await sees(side.locator(".row"), "Bat 120");
  },
);

pageTest("every page fits a phone", async (page) => {
  const findOverflow = () =>
    page.locator("header, header *, main, main *").evaluateAll((elements) =>
      elements.flatMap((element) => {
        const isOutside = element.getBoundingClientRect().right > element.ownerDocument.body.clientWidth;
        const scrolls = element.matches("main, .graph") && element.scrollWidth > element.clientWidth;
        return isOutside || scrolls ? [element.outerHTML.slice(0, 80)] : [];
      }),
    );
  await page.setViewportSize({ width: 320, height: 640 });
  await select(page, "Ranger");
  await sees(page.locator(".incoming .node"), "Cleric");
  await sees(page.locator(".outgoing .node"), "Boar");
  assert.deepEqual(await findOverflow(), []);

  await select(page, "Swarm");
  await sees(page.locator(".card"), "1–25 of 120");
  assert.deepEqual(await findOverflow(), []);

  await despawn(page, MARKUP);
  const contents = {
    World: ".field",
    "Stale references": "td",
    Tasks: "td",
    Systems: ".chart",
    Errors: ".failure",
  };
  for (const [name, content] of Object.entries(contents)) {
    await page.locator("nav").getByRole("link", { name }).click();
    await page.locator("h1", { hasText: name }).waitFor();
    await page.locator(content).first().waitFor();
    assert.deepEqual(await findOverflow(), [], name);
  }
});
