// Uses the gateway with the TypeScript SDK's client, and prints what it finds.
//
// Arguments: the SDK's folder, the endpoint, a page, a page that never answers.
// The token is in TOKEN. A line on stdin cancels the call for the second page.
import { once } from "node:events";
import { pathToFileURL } from "node:url";

const [folder, endpoint, page, stuck] = process.argv.slice(2);
const load = (name) => import(pathToFileURL(`${folder}/dist/esm/client/${name}.js`));
const { Client } = await load("index");
const { StreamableHTTPClientTransport } = await load("streamableHttp");

async function connect(token) {
  const client = new Client({ name: "test", version: "1" });
  client.onerror = (error) => token === process.env.TOKEN && !/abort|unknown message ID/i.test(error) && console.log("error:", error.message);
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(endpoint), { requestInit }));
  return client;
}

await connect("wrong").catch((error) => console.log("refused:", error.code));

const client = await connect(process.env.TOKEN);
console.log("tools:", (await client.listTools()).tools.map((tool) => tool.name).join(" "));
console.log((await client.callTool({ name: "fetch", arguments: { url: page } })).content[0].text);

const abort = new AbortController();
const call = client.callTool({ name: "fetch", arguments: { url: stuck, timeout: 600 } }, undefined, { signal: abort.signal });
await once(process.stdin, "data");
abort.abort();
await call.catch(() => console.log("cancelled"));
await once(process.stdin, "end");
await client.transport.terminateSession();
await client.close();
