// Runs oidc-provider on loopback, and prints its port. Its userinfo endpoint,
// /me, serves as the site that needs a login. Each grant is printed as a line.
//
// Arguments: the package's folder, and the client's redirect URI.
import { createServer } from "node:http";
import { pathToFileURL } from "node:url";

const [folder, redirectURI] = process.argv.slice(2);
const { default: Provider } = await import(pathToFileURL(`${folder}/lib/index.js`));

const server = createServer();
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const { port } = server.address();

let accessTokenSeconds = 3600;
const provider = new Provider(`http://login.test:${port}`, {
  clients: [{
    client_id: "pacfetch",
    client_secret: "s3cret+with/odd:characters",
    redirect_uris: [redirectURI],
    grant_types: ["authorization_code", "refresh_token"],
  }],
  pkce: { required: () => true },
  // A refresh token that is used twice ends the whole grant.
  rotateRefreshToken: true,
  clockTolerance: 0,
  ttl: { AccessToken: () => accessTokenSeconds },
  features: { revocation: { enabled: true } },
  cookies: { keys: ["only for tests"] },
});
provider.on("grant.success", (ctx) => console.log("granted", ctx.oidc.params.grant_type, ctx.body.access_token, ctx.body.refresh_token));

// Each form's title says which field has the keys and what that holds, for a test that can see only the window.
provider.use(async (ctx, next) => {
  await next();
  if (typeof ctx.body !== "string" || !ctx.body.includes("<form")) return;
  ctx.body += `<script>onkeyup = () => { const { name, value } = document.activeElement; document.title = "Sign-in [" + name + "=" + value + "]" }</script>`;
});

// POST /test/lifetime/N sets how long new access tokens last, and
// POST /test/expire/TOKEN ends one early, leaving its grant alone.
const handle = provider.callback();
server.on("request", async (req, res) => {
  const [, area, action, value] = req.url.split("/");
  if (area !== "test") return handle(req, res);
  if (action === "lifetime") accessTokenSeconds = Number(value);
  if (action === "expire") await (await provider.AccessToken.find(value)).destroy();
  res.end();
});
console.log("port", port);
