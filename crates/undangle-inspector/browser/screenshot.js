// Takes the manual's screenshot, and writes it to the file that is given.

import { launch, select, startGame } from "./harness.js";

const [browser, game] = await Promise.all([launch(), startGame()]);
try {
  const page = await browser.newPage({ viewport: { width: 1320, height: 720 }, colorScheme: "dark" });
  await page.goto(game.address);
  await select(page, "Ranger");
  await page.getByRole("searchbox").fill("");
  for (const name of ["Party", "Ranger"]) {
    await page.locator(".row", { hasText: name }).getByLabel("Children").click();
  }
  await page.locator("aside").getByText("Longbow").waitFor();
  await page.locator("h1").click();
  await page.screenshot({ path: process.argv[2] });
} finally {
  await Promise.all([browser.close(), game.stop()]);
}
