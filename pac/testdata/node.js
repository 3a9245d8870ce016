// Runs scripts on V8, with helpers that are plain and cache nothing, and prints their answers.
const fs = require("fs"), vm = require("vm");

const helpers = String.raw`
  function dnsDomainIs(host, domain) { return host.endsWith(domain); }
  function dnsDomainLevels(host) { return host.split(".").length - 1; }
  function isPlainHostName(host) { return !host.includes("."); }
  function localHostOrDomainIs(host, name) { return host == name || name.startsWith(host + "."); }
  function shExpMatch(text, pattern) {
    return new RegExp("^" + pattern.replace(/[.*?]/g, c => ({ ".": "\\.", "*": ".*", "?": "." })[c]) + "$").test(text);
  }
  function isInNet(host, network, mask) {
    const ip = /^\d+(\.\d+){3}$/.test(host) ? host : dnsResolve(host);
    const byte = (text, i) => text.split(".")[i] & mask.split(".")[i];
    return ip != null && [0, 1, 2, 3].every(i => byte(ip, i) == byte(network, i));
  }`;

const runs = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
console.log(JSON.stringify(runs.map(run => {
  const global = vm.createContext();
  vm.runInContext(helpers, global);
  vm.runInContext(run.Source, global);
  return run.Calls.map(([url, host]) => global.FindProxyForURL(url, host));
})));
