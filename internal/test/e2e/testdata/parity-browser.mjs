// Opens each URL in one Chromium, and prints a list of what it showed: the
// page's text and links, or the error.
//
// Arguments: playwright-core's folder, Chromium, the PAC's URL, a JSON file of {url, login, fetch}.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [folder, executablePath, pac, list] = process.argv.slice(2);
const { chromium } = await import(pathToFileURL(`${folder}/index.mjs`));

const browser = await chromium.launch({
  executablePath,
  args: ["--disable-site-isolation-trials", "--disable-back-forward-cache", `--proxy-pac-url=${pac}`, "--host-resolver-rules=MAP direct.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});

// Interception could change other cases, so it starts only when a login needs it.
async function answerLogins(page) {
  const session = await page.context().newCDPSession(page);
  const authChallengeResponse = { response: "ProvideCredentials", username: "u", password: "p" };
  const send = (method, params) => session.send(method, params).catch(() => {}); // the page may have moved on
  session.on("Fetch.requestPaused", ({ requestId }) => send("Fetch.continueRequest", { requestId }));
  session.on("Fetch.authRequired", ({ requestId }) => send("Fetch.continueWithAuth", { requestId, authChallengeResponse }));
  await session.send("Fetch.enable", { handleAuthRequests: true });
  return session;
}

async function read(url) {
  const response = await fetch(url);
  return { ok: response.ok, text: await response.text() };
}

async function open(page, url) {
  const response = await page.goto(url, { timeout: 50_000 });
  const text = await page.evaluate(() => [document.body?.innerText, ...[...document.links].map((a) => a.href)].join("\n"));
  return { ok: response.ok(), text };
}

try {
  const context = await browser.newContext();
  const results = [];
  let page = await context.newPage();
  for (const visit of JSON.parse(readFileSync(list, "utf8"))) {
    const session = visit.login && (await answerLogins(page));
    try {
      results.push(await (visit.fetch ? page.evaluate(read, visit.url) : open(page, visit.url)));
    } catch (error) {
      results.push({ ok: false, text: error.message.split("\n")[0] });
      if (!visit.fetch) {
        await page.close(); // its error page would interrupt the next visit
        page = await context.newPage();
        continue;
      }
    }
    if (session) await session.detach();
  }
  console.log(JSON.stringify(results));
} finally {
  await browser.close();
}
