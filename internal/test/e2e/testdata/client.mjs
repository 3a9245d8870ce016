// Usage: node client.mjs TOOLS_FOLDER PACFETCH URL
// Drives pacfetch with the TypeScript SDK's client, and prints what it got as JSON.
import { createRequire } from "node:module";
import { join } from "node:path";

const [tools, command, url] = process.argv.slice(2);
const require = createRequire(join(tools, "package.json"));
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const errors = [];
const client = new Client({ name: "e2e", version: "1" });
client.onerror = (error) => errors.push(String(error));
await client.connect(new StdioClientTransport({ command, args: ["mcp"], env: process.env }));

const call = (name, args) => client.callTool({ name, arguments: args });
const report = {
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  page: await call("fetch", { url }),
  health: await call("health", { urls: [url] }),
  image: await call("fetch", { url, screenshot: true }),
  errors,
};
await client.close();
console.log(JSON.stringify(report));
