// Opens a connection link in Chromium as a person would: confirms, logs in to
// the provider and consents. It prints the text of each page.
//
// Arguments: playwright-core's folder, Chromium, a proxy, the link, the account.
import { pathToFileURL } from "node:url";

const [folder, executablePath, proxy, link, account] = process.argv.slice(2);
const { chromium } = await import(pathToFileURL(`${folder}/index.mjs`));

const browser = await chromium.launch({ executablePath, proxy: { server: proxy } });
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(50_000);
  const print = async () => console.log((await page.innerText("body")).replace(/\s+/g, " "));

  await page.goto(link);
  await print();
  await page.click("button");
  await page.fill("[name=login]", account);
  await page.fill("[name=password]", "any");
  await page.click("button:text('Sign-in')");
  await page.click("button:text('Continue')");
  await page.waitForURL(/\/callback\//);
  await print();
} finally {
  await browser.close();
}
