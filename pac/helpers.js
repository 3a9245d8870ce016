// The helper functions that are cheapest in JavaScript, where a rule-heavy
// script calls them thousands of times for one URL. The rest are in helpers.go.
//
// They are plain properties of the global object, so a script may replace them,
// and they reach one another through it, as a browser's do. This file's value is
// the function that Go calls for each URL.
(function (global) {
  // A script may use these names for its own ends.
  const { RegExp, String, Array } = global;
  const { endsWith, startsWith, includes, split } = String.prototype;
  const { exec } = RegExp.prototype; // before regexp.js replaces it
  const native = global.__pacNative;
  delete global.__pacNative;

  // memoize caches what compute returns for a key, within a bound. The caller
  // reads known itself, which saves a call. An object is faster than a Map here,
  // since the engine has already hashed a script's literals.
  function memoize(compute) {
    let size = 0;
    const cache = { known: { __proto__: null } };
    cache.fill = function (key) {
      if (++size % 50000 === 0) cache.known = { __proto__: null };
      return cache.known[key] = compute(key);
    };
    return cache;
  }

  // For each shell pattern, a text that every match contains. Looking for it is
  // far cheaper than compiling and running a regular expression.
  const onlyWildcards = /^[^\\^$+|()[\]{}?]*$/;
  const needles = memoize(function (pattern) {
    const plain = exec.call(onlyWildcards, pattern) !== null;
    if (!plain && exec.call(/[\\^$+|()[\]{}]/, pattern) !== null) return "";
    const parts = split.call(String(pattern), plain ? "*" : /[*?]/);
    let longest = "";
    for (let i = 0; i < parts.length; i++) {
      if (parts[i].length > longest.length) longest = parts[i];
    }
    return longest;
  });
  const regexps = memoize(function (pattern) {
    // Other special characters stay live, and scripts rely on it.
    return new RegExp("^" + pattern.split(".").join("\\.").split("*").join(".*").split("?").join(".") + "$");
  });
  // Dotted IPv4 addresses as 32-bit integers, and false for any other text.
  const dotted = /^(\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})$/;
  const addresses = memoize(function (text) {
    const m = exec.call(dotted, text);
    return m !== null && (m[1] | m[2] | m[3] | m[4]) <= 255 && (m[1] << 24 | m[2] << 16 | m[3] << 8 | m[4]);
  });

  // What the network helpers have answered during this call.
  let answers = { __proto__: null };
  function ask(name, arg) {
    return typeof arg === "string" ? answers[name + " " + arg] ??= native(name, arg) : "";
  }
  function ownResolve(host) { return ask("dnsResolve", host) || null; }

  // One rule after another gives isInNet the same host and mask, so it keeps the
  // last of each. NaN, which equals nothing, stands for none.
  let lastHost = NaN, hostBits, lastMask = NaN, maskBits;
  function addressOf(host) {
    const ip = addresses.known[host] ?? addresses.fill(host);
    if (ip !== false) return ip;
    host = dnsResolve(host);
    return addresses.known[host] ?? addresses.fill(host);
  }

  function withText(name) {
    return function () {
      return native.apply(null, [name].concat(Array.prototype.map.call(arguments, String)));
    };
  }

  const log = withText("alert");
  Object.assign(global, {
    shExpMatch: function (text, pattern) {
      if (!includes.call(text ?? String(text), needles.known[pattern] ?? needles.fill(pattern))) return false;
      return (regexps.known[pattern] ?? regexps.fill(pattern)).test(text);
    },
    dnsDomainIs: function (host, domain) {
      // Asking for the type costs as much as the test, so it comes last.
      try {
        return endsWith.call(host, domain) && typeof domain === "string";
      } catch (e) {
        if (typeof domain === "string") throw e;
        return false;
      }
    },
    dnsDomainLevels: function (host) {
      return host.split(".").length - 1;
    },
    isPlainHostName: function (host) {
      return !includes.call(host, ".") && !(includes.call(host, ":") && native("isInNetEx", host, "::/0"));
    },
    localHostOrDomainIs: function (host, name) {
      return host == name || startsWith.call(name, host + ".");
    },
    isValidIpAddress: function (text) {
      return (addresses.known[text] ?? addresses.fill(text)) !== false;
    },
    convert_addr: function (text) {
      const b = text.split(".");
      return (b[0] & 255) << 24 | (b[1] & 255) << 16 | (b[2] & 255) << 8 | b[3] & 255;
    },
    isInNet: function (host, network, mask) {
      network = addresses.known[network] ?? addresses.fill(network);
      if (mask !== lastMask) {
        maskBits = addresses.known[mask] ?? addresses.fill(mask);
        lastMask = typeof mask === "string" ? mask : NaN;
      }
      const bits = maskBits; // a script's own dnsResolve may call isInNet
      if (network === false || bits === false) return false;
      if (host !== lastHost || dnsResolve !== ownResolve) {
        hostBits = addressOf(host);
        lastHost = typeof host === "string" && dnsResolve === ownResolve ? host : NaN;
      }
      return (hostBits & bits) === (network & bits) && hostBits !== false;
    },
    dnsResolve: ownResolve,
    dnsResolveEx: function (host) { return ask("dnsResolveEx", host); },
    isResolvable: function (host) { return dnsResolve(host) != null; },
    isResolvableEx: function (host) { return dnsResolveEx(host) != ""; },
    myIpAddress: function () { return ask("myIpAddress", ""); },
    myIpAddressEx: function () { return ask("myIpAddressEx", ""); },
    getClientVersion: function () { return "1.0"; },
    isInNetEx: withText("isInNetEx"),
    sortIpAddressList: withText("sortIpAddressList"),
    weekdayRange: withText("weekdayRange"),
    dateRange: withText("dateRange"),
    timeRange: withText("timeRange"),
    alert: log,
    console: { log: log, info: log, warn: log, error: log, debug: log },
  });

  // Without arguments, this only checks that there is an entry point.
  return function (url, host) {
    const find = typeof FindProxyForURL === "function" ? FindProxyForURL :
      typeof FindProxyForURLEx === "function" ? FindProxyForURLEx : null;
    if (find === null) throw "the script does not define the function FindProxyForURL";
    if (url === undefined) return "";
    answers = { __proto__: null };
    lastHost = NaN;
    const result = find.call(global, url, host);
    if (result === null) return "";
    if (typeof result === "string" || result instanceof String) return String(result);
    throw "FindProxyForURL returned " + (result === undefined ? "nothing" : "a value of type " + typeof result) +
      ", not a string such as \"DIRECT\"";
  };
})(globalThis);
