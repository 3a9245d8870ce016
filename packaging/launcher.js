#!/usr/bin/env node
// The command of the npm package. It runs the binary in this platform's package, with the same stdio, signals and
// exit status as if the user had started that binary.
const { spawn } = require("child_process");
const { accessSync, constants } = require("fs");

const windows = process.platform === "win32";
const name = `pacfetch-${process.platform}-${process.arch}`;
const args = process.argv.slice(2);
const ignore = () => {};

function fail(message) {
  console.error(`pacfetch: ${message}`);
  process.exit(1);
}

let binary;
try {
  binary = require.resolve(`${name}/bin/pacfetch${windows ? ".exe" : ""}`);
  accessSync(binary, constants.X_OK); // a failed execve would abort Node
} catch (error) {
  fail(binary ? `${error.message}; make that file executable, on a disk that lets programs run` :
    `the package ${name}, which holds the program, is not installed.
npm leaves it out under --omit=optional, and a node_modules or lock file from another system may lack it.
Install pacfetch again on this machine with --include=optional, or install ${name} beside it.
There are packages for Linux, macOS and Windows on x64 and arm64. Elsewhere, build pacfetch with Go.`);
}

// From Node 22.15 the binary can take over this process, and nothing below runs.
if (!windows) process.execve?.(binary, [binary, ...args], process.env);

const child = spawn(binary, args, { stdio: "inherit" });

// startGuard starts a shell, and returns its input. The shell sends the child the one signal that it is told, or KILL
// if this process dies first.
// Ctrl-C and other signals to the whole process group end the guard before it is told. So the child does not get
// them twice, which would make it skip its clean-up.
// Windows needs none: its console signals the child itself, and Node's children end with Node.
function startGuard() {
  if (windows) return;
  return spawn("/bin/sh", ["-c", `read signal; kill -s "\${signal:-KILL}" ${child.pid}`])
    .on("error", ignore)
    .stdin.on("error", ignore);
}

let guard = startGuard();
for (const signal of ["INT", "TERM", "HUP", "QUIT", "USR1", "USR2"]) {
  process.on(`SIG${signal}`, () => {
    guard?.end(`${signal}\n`);
    guard = startGuard();
  });
}

child.on("error", (error) => fail(error.message));
child.on("exit", (code, signal) => {
  guard?.end("0\n"); // signal 0 does nothing
  // Node ignores SIGPIPE. Removing a signal's last listener restores the system's default, which is to die.
  if (signal) process.on("SIGPIPE", ignore).removeAllListeners(signal).kill(process.pid, signal);
  process.exit(code ?? 1);
});
