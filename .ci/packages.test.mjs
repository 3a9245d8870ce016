// Tests a release's packages. release-check runs it in a folder that has them in packages/, the npm ones installed in
// project/, and proxy.pac, which leads to release-site.mjs.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { createInterface } from "node:readline";
import { before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

const tools = process.env.PACFETCH_TOOLS;
const require = createRequire(`${tools}/`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const platform = `pacfetch-${process.platform}-${process.arch}`;
const pac = resolve("proxy.pac");
const launcher = resolve("project/node_modules/.bin/pacfetch");
const readJSON = (path) => JSON.parse(fs.readFileSync(path, "utf8"));
const npmPackage = readJSON("project/node_modules/pacfetch/package.json");
const { version } = npmPackage;

const newFolder = () => fs.mkdtempSync(resolve("test-"));
const environment = (node = `${tools}/bin`) => ({ HOME: newFolder(), PATH: `${node}:/usr/bin:/bin` });
const run = (command, args, options) => spawnSync(command, args, { encoding: "utf8", timeout: 60_000, ...options });

function validate(program, ...args) {
  const result = run(process.execPath, [`${tools}/node_modules/.bin/${program}`, "validate", ...args]);
  assert.equal(result.status, 0, result.stdout + result.stderr);
}

// assertFetches starts a server as a client would, and reads the site through it.
async function assertFetches(server) {
  const client = new Client({ name: "check", version: "1" });
  await client.connect(new StdioClientTransport(server));
  try {
    const result = await client.callTool({ name: "fetch", arguments: { url: "http://site.test/" } });
    assert.match(result.content[0].text, /route: PROXY 127\.0\.0\.1:[^]*\*\*noon\*\*/);
    assert.equal(client.getServerVersion().version, version);
  } finally {
    await client.close();
  }
}

test("the npm packages pin each other, have their licences, and run no script", () => {
  assert.equal(npmPackage.scripts, undefined);
  assert.deepEqual(Object.values(npmPackage.optionalDependencies), Array(6).fill(version));
  const files = fs.readdirSync("packages").filter((name) => /^pacfetch-\D.*\.tgz$/.test(name));
  assert.notEqual(files.length, 0);
  for (const file of files) {
    const folder = newFolder();
    execFileSync("tar", ["-xzf", `packages/${file}`, "--strip-components=1", "-C", folder]);
    const { name, os, cpu, ...rest } = readJSON(`${folder}/package.json`);
    assert.equal(name, `pacfetch-${os}-${cpu}`);
    assert.equal(rest.version, npmPackage.optionalDependencies[name]);
    assert.equal(rest.scripts, undefined);
    assert.match(fs.readFileSync(`${folder}/LICENSE`, "utf8"), /The pacfetch authors/);
    assert.match(fs.readFileSync(`${folder}/NOTICES`, "utf8"), /The PDFium Authors/);

    const build = execFileSync("go", ["version", "-m", `${folder}/bin/pacfetch${os[0] === "win32" ? ".exe" : ""}`]);
    assert.match(String(build), RegExp(`GOOS=${os[0].replace("win32", "windows")}`));
    assert.match(String(build), RegExp(`GOARCH=${cpu[0].replace("x64", "amd64")}`));
  }
});

// Node 18 starts the binary as its child, and a current Node is replaced by it.
for (const old of [true, false]) {
  describe(`the launcher on ${old ? "Node 18" : "a current Node"}`, { timeout: 120_000 }, () => {
    const env = environment(old ? `${tools}/conda/node18/bin` : `${tools}/bin`);

    // withProgram returns a copy of the launcher whose platform package holds source, or is missing.
    function withProgram(source, mode = 0o755) {
      const modules = `${newFolder()}/node_modules`;
      fs.cpSync("project/node_modules/pacfetch/launcher.js", `${modules}/pacfetch/launcher.js`);
      if (source) {
        fs.mkdirSync(`${modules}/${platform}/bin`, { recursive: true });
        fs.writeFileSync(`${modules}/${platform}/bin/pacfetch`, source, { mode });
      }
      return `${modules}/pacfetch/launcher.js`;
    }

    // start runs a command in a process group of its own, which ends with the test.
    function start(t, command, args = []) {
      const child = spawn(command, args, { env, detached: true, stdio: ["pipe", "pipe", "inherit"] });
      t.after(() => run("/bin/sh", ["-c", `kill -s KILL -- -${child.pid}`]));
      const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
      // "close" comes only when no process has the output open, so it shows that there is no orphan.
      return { child, nextLine: async () => (await lines.next()).value, closed: once(child, "close") };
    }

    // nextGuard waits until the launcher is ready for a signal, which is when it has a guard other than the last.
    async function nextGuard(t, child, last) {
      while (old) {
        const guard = run("pgrep", ["-n", "-P", child.pid, "-f", "read signal"]).stdout;
        if (guard && guard !== last) return guard;
        await sleep(10, null, { signal: t.signal });
      }
    }

    test("passes arguments, stdio and the exit code", () => {
      const script = 'cat; printf %s "$0" >&2; exit 7';
      const word = `a "b" $c * 中`;
      const result = run(launcher, ["exec", "--pac", pac, "--", "sh", "-c", script, word], { env, input: "in" });
      assert.deepEqual([result.stdout, result.stderr, result.status], ["in", word, 7]);
    });

    test("dies of the signal that the program died of", () => {
      const command = withProgram('#!/usr/bin/perl\n$SIG{$ARGV[0]} = "DEFAULT"; kill $ARGV[0], $$; sleep 60');
      for (const signal of ["INT", "TERM", "PIPE", "USR1", "KILL"]) {
        assert.equal(run(command, [signal], { env }).signal, `SIG${signal}`);
      }
    });

    test("passes each signal once, whether it is sent to the launcher or to its group", async (t) => {
      const signals = ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"];
      const { child, nextLine } = start(t, withProgram(`#!/usr/bin/env node
        for (const signal of ${JSON.stringify(signals)}) process.on(signal, () => console.log(signal));
        process.stdin.resume();
        console.log("ready");`));
      assert.equal(await nextLine(), "ready");
      let guard;
      for (const target of [-child.pid, child.pid]) {
        for (const signal of signals) {
          guard = await nextGuard(t, child, guard);
          process.kill(target, signal);
          assert.equal(await nextLine(), signal);
        }
      }
    });

    test("leaves no orphan when it is killed", async (t) => {
      const { child, nextLine, closed } = start(t, withProgram("#!/bin/sh\necho ready; exec sleep 600"));
      await nextLine();
      await nextGuard(t, child);
      child.kill("SIGKILL");
      assert.deepEqual(await closed, [null, "SIGKILL"]);
    });

    test("ends with the server when its stdin closes", async (t) => {
      const { child, nextLine, closed } = start(t, launcher, ["mcp", "--pac", pac]);
      child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
      assert.match(await nextLine(), /"id":1/);
      child.stdin.end();
      assert.deepEqual(await closed, [0, null]);
    });

    test("says how to get a missing program, or to mend one that cannot run", () => {
      for (const [command, want] of [
        [withProgram(), RegExp(`^pacfetch: the package ${platform},[^]*--include=optional`)],
        [withProgram("#!/bin/sh", 0o644), /^pacfetch: EACCES.*make that file executable/],
      ]) {
        const result = run(command, [], { env });
        assert.match(result.stderr, want);
        assert.deepEqual([result.stdout, result.status], ["", 1]);
      }
    });
  });
}

describe("the MCPB bundle", () => {
  const mcpb = require("@anthropic-ai/mcpb");
  const folder = resolve("Claude Extensions");

  async function server(userConfig, home) {
    const manifest = readJSON(`${folder}/manifest.json`);
    const options = { manifest, extensionPath: folder, systemDirs: {}, userConfig, pathSeparator: "/" };
    const config = await mcpb.getMcpConfigForManifest(options);
    return { ...config, env: { ...config.env, HOME: home } };
  }

  before(async () => {
    const mcpbPath = `packages/${platform}-${version}.mcpb`;
    assert.ok(await mcpb.unpackExtension({ mcpbPath, outputDir: folder, silent: true }));
  });

  test("is valid, and has its licences", () => {
    validate("mcpb", `${folder}/manifest.json`);
    assert.deepEqual(fs.readdirSync(folder).sort(), ["LICENSE", "NOTICES", "bin", "manifest.json"]);
  });

  test("follows the config file when no setting is given", async () => {
    const home = newFolder();
    fs.mkdirSync(`${home}/.config/pacfetch`, { recursive: true });
    fs.writeFileSync(`${home}/.config/pacfetch/config.toml`, `pac = '${pac}'\n`);
    const unset = await server({}, home);
    assert.deepEqual(Object.values(unset.env).filter(Boolean), [home]);
    await assertFetches(unset);
  });

  test("follows the PAC that is given", async () => assertFetches(await server({ pac }, newFolder())));
});

test("server.json is valid, and starts the npm package", async () => {
  const schema = readJSON(`${process.env.REGISTRY}/internal/validators/schemas/2025-12-11.json`);
  const server = readJSON("packages/server.json");
  const ajv = require("ajv-formats")(new (require("ajv"))({ strict: false }));
  assert.ok(ajv.validate(schema, server), ajv.errorsText());
  assert.deepEqual([server.$schema, server.name, server.version], [schema.$id, npmPackage.mcpName, version]);

  const [entry] = server.packages;
  assert.equal(entry.version, version);
  await assertFetches({
    command: `${tools}/bin/npx`,
    args: ["--offline", "--no", entry.identifier, ...entry.packageArguments.map(({ value }) => value)],
    cwd: "project",
    env: { ...environment(), PACFETCH_PAC: pac },
  });
});

test("the bundle and server.json offer the same settings, and pacfetch has them", () => {
  const names = readJSON("packages/server.json").packages[0].environmentVariables.map(({ name }) => name);
  assert.deepEqual(Object.keys(readJSON("Claude Extensions/manifest.json").server.mcp_config.env), names);
  const help = run(launcher, ["--help"], { env: environment() }).stdout;
  for (const name of names) {
    assert.match(help, RegExp(` --${name.replace("PACFETCH_", "").replaceAll("_", "-").toLowerCase()} `));
  }
});

describe("the skill", () => {
  const skill = fs.readFileSync("packages/skills/pacfetch/SKILL.md", "utf8");
  const env = { ...environment(`${dirname(launcher)}:${tools}/bin`), PACFETCH_PAC: pac, PACFETCH_BROWSERS: "none" };
  const shell = (line) => run("/bin/sh", ["-c", line.replaceAll("https://example.com/", "http://site.test/")], { env });

  test("is valid", () => validate("skills-ref", "packages/skills/pacfetch"));

  for (const line of skill.match(/^pacfetch .*'https:.*$/gm)) {
    test(line, () => {
      const result = shell(line);
      assert.equal(result.status, 0, result.stdout + result.stderr);
      assert.match(result.stdout, /nine seconds|# Limits|site\.test\/guide.*PROXY/);
    });
  }

  test("names the lines and exit codes that pacfetch gives", () => {
    const cut = shell("pacfetch fetch http://site.test/guide --max-length 200");
    const empty = shell("pacfetch fetch http://site.test/empty");
    const lines = [...skill.matchAll(/^\| `(.*?)` \|/gm)].map((match) => match[1]);
    assert.equal(lines.length, 4);
    for (const line of lines) assert.match(cut.stderr + empty.stderr, RegExp(line));

    const missing = shell("pacfetch fetch http://site.test/missing");
    assert.match(missing.stdout, /No such page/);
    assert.deepEqual([cut.status, empty.status, missing.status, shell("pacfetch fetch").status], [0, 0, 1, 2]);
  });
});
