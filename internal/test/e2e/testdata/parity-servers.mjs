// Serves TLS in the ways that Go cannot, with OpenSSL, and prints each server's port by name.
//
// Arguments: the files of a certificate and of its RSA key.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http2 from "node:http2";
import https from "node:https";

const [cert, key] = process.argv.slice(2).map((file) => readFileSync(file));
const old = { cert, key, maxVersion: "TLSv1.2" };
const page = (_, res) => res.writeHead(200, { "Content-Type": "text/plain" }).end("the whole page");

const servers = {
  rsaGCM: https.createServer({ ...old, ciphers: "AES128-GCM-SHA256" }, page),
  rsaCBC: https.createServer({ ...old, ciphers: "AES256-SHA" }, page),
  tls11: https.createServer({ ...old, minVersion: "TLSv1", maxVersion: "TLSv1.1", ciphers: "DEFAULT@SECLEVEL=0" }, page),
  renegotiates: https.createServer(old, (req, res) => req.socket.renegotiate({ rejectUnauthorized: false }, () => page(req, res))),
  asksLater: https.createServer(old, (req, res) =>
    req.socket.renegotiate({ requestCert: true, rejectUnauthorized: false }, () => page(req, res)),
  ),
  wantsHTTP1: http2.createSecureServer({ cert, key, allowHTTP1: true }, (req, res) =>
    req.stream ? req.stream.on("error", () => {}).close(http2.constants.NGHTTP2_HTTP_1_1_REQUIRED) : page(req, res),
  ),
  http2: http2.createSecureServer({ cert, key }, page),
};
const ports = {};
for (const [name, server] of Object.entries(servers)) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  ports[name] = server.address().port;
}
console.log(JSON.stringify(ports));
