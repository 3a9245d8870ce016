// Serves site.test and a proxy that leads to it, both on loopback, for release-check. It prints the proxy's port.
import { once } from "node:events";
import { createServer, request } from "node:http";

const paragraphs = (text) => `<p>${text}</p>`.repeat(8);
const pages = {
  "/": `<title>Tides</title><p>High water is at <b>noon</b>. <a href="/guide">Guide</a>`,
  "/guide": `<title>Guide</title><link rel="next" href="/guide?page=2">
    <main><article><h1>Guide</h1>
    ${paragraphs("The gauge reads the height of the water, and sends it to the harbour office every minute.")}
    <h2>Limits</h2><p>The timeout is nine seconds.</p></article></main>
    <section id="comments" class="comments"><h2>Comments</h2>
    ${paragraphs("Kim wrote that the gauge on the north pier sticks in frost, and has to be freed by hand.")}
    </section>`,
  "/empty": "<title>Empty</title>",
};

const site = createServer((req, res) => {
  const page = pages[req.url];
  res.writeHead(page ? 200 : 404, { "Content-Type": "text/html" }).end(page ?? "<p>No such page.");
});

const proxy = createServer((req, res) => {
  if (!req.url.startsWith("http://site.test/")) return res.writeHead(502).end();
  const target = { host: "127.0.0.1", port: site.address().port, path: new URL(req.url).pathname };
  request(target, (answer) => answer.pipe(res.writeHead(answer.statusCode, answer.headers))).end();
});

for (const server of [site, proxy]) await once(server.listen(0, "127.0.0.1"), "listening");
console.log(String(proxy.address().port));
