// The page of a game that is all Rust: examples/village.rs.

import assert from "node:assert/strict";

import { select, startRustGame } from "./harness.js";
import { edit, gameTest, pause, sees, step, tickOf } from "./support.js";

gameTest("Rust fields are shown exactly, edited, and keep their types", startRustGame, async (page) => {
  await select(page, "Trader");
  await sees(page.getByLabel("Edit pace"), /^0\.1$/);
  await sees(page.getByLabel("Edit savings"), /^1234567\.125$/);
  await sees(page.locator(".field").nth(3), "prices.ware01");

  await edit(page, "pace", "3");
  await sees(page.getByLabel("Edit pace"), /^3\.0$/);
  await edit(page, "age", "2.5");
  await sees(page.getByRole("alert"), "a whole number from 0 to 255");
});

gameTest("a long chain opens, and its unloaded keeper has a name", startRustGame, async (page) => {
  await select(page, "Bead 40");
  await sees(page.locator(".lifeline"), /Hermit.*unloaded.*keeps.*Bead 1.*….*Bead 40/);
  await page.getByRole("button", { name: "All keepers" }).click();
  const chain = page.getByRole("region", { name: "All keepers" });
  await chain.getByLabel("Next page").click();
  await sees(chain, "26–41 of 41");
  await chain.getByText("Bead 30").click();
  await sees(page.locator("h1"), "Bead 30");
});

gameTest("a step is one tick, though a frame has several", startRustGame, async (page) => {
  const pausedAt = await pause(page);
  await step(page);
  await step(page);
  await page.reload();
  assert.equal(await tickOf(page), pausedAt + 2);
});

gameTest("reports that the game has taken are listed, also after its end", startRustGame, async (page) => {
  await page.getByLabel("Edit is_well_dry").click();
  await page.getByRole("link", { name: "Errors 1" }).waitFor();
  await page.getByLabel("Edit is_over").click();
  await sees(page.locator(".offline"), "the game has ended, on tick");
  await page.getByRole("link", { name: "Errors 1" }).click();
  await sees(page.locator(".failure"), "the well is dry");
});
