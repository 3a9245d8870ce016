// The helper functions that are cheapest in JavaScript, where a rule-heavy
// script calls them thousands of times for one URL. The rest are in helpers.go.
//
// They are plain properties of the global object, so a script may replace them,
// and they reach one another through it, as a browser's do. This file's value is
// the function that Go calls for each URL.
(function (global) {
  // A script may use these names for its own ends.
  const { Map, WeakMap, RegExp, String, Array, Math, TypeError } = global;
  const { endsWith, startsWith, includes } = String.prototype;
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
  const needles = memoize(function (pattern) {
    if (/[\\^$+|()[\]{}]/.test(pattern)) return "";
    let longest = "";
    const parts = String(pattern).split(/[*?]/);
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
  const addresses = memoize(function (text) {
    const m = /^(\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})$/.exec(text);
    return m !== null && (m[1] | m[2] | m[3] | m[4]) <= 255 && (m[1] << 24 | m[2] << 16 | m[3] << 8 | m[4]);
  });

  function addressOf(host) {
    const ip = addresses.known[host] ?? addresses.fill(host);
    if (ip !== false) return ip;
    host = dnsResolve(host);
    return addresses.known[host] ?? addresses.fill(host);
  }

  // What the network helpers have answered during this call.
  const answers = new Map();
  function ask(name, arg) {
    if (typeof arg !== "string") return "";
    const key = name + " " + arg;
    let value = answers.get(key);
    if (value === undefined) answers.set(key, value = native(name, arg));
    return value;
  }

  function withText(name) {
    return function () {
      return native.apply(null, [name].concat(Array.prototype.map.call(arguments, String)));
    };
  }

  const log = withText("alert");
  Object.assign(global, {
    shExpMatch: function (text, pattern) {
      if (typeof text === "string" && !includes.call(text, needles.known[pattern] ?? needles.fill(pattern))) return false;
      return (regexps.known[pattern] ?? regexps.fill(pattern)).test(text);
    },
    dnsDomainIs: function (host, domain) {
      return typeof domain === "string" && endsWith.call(host, domain);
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
      mask = addresses.known[mask] ?? addresses.fill(mask);
      if (network === false || mask === false) return false;
      const ip = addressOf(host);
      return ip !== false && (ip & mask) === (network & mask);
    },
    dnsResolve: function (host) { return ask("dnsResolve", host) || null; },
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

  // What rules.go puts in place of a run of rules.
  function match() {
    const args = ["match"];
    for (let i = 0; i < arguments.length; i++) args[i + 1] = arguments[i] == null ? arguments[i] : String(arguments[i]);
    const result = native.apply(null, args);
    if (typeof result === "string") throw new TypeError(result);
    return match.result = result;
  }
  Object.defineProperty(global, "__pacMatch", { value: match });

  // A host's address as rules.go writes a network: "b" and then its bits.
  function bits(host) {
    const ip = addressOf(host);
    return ip === false ? "" : "b" + (ip >>> 0).toString(2).padStart(32, "0");
  }
  Object.defineProperty(global, "__pacBits", { value: bits });

  // For each list that scans.go has found a loop over, a map from an ending to
  // the first entry with it. An entry's ending is what follows its last wildcard.
  const endings = new WeakMap();
  let loaded = false;
  function indexEndings(list) {
    const index = new Map();
    for (let i = list.length - 1; i >= 0; i--) {
      const entry = list[i];
      const plain = typeof entry === "string" && !/[\\^$+|()[\]{}]/.test(entry);
      index.set(plain ? entry.slice(Math.max(entry.lastIndexOf("*"), entry.lastIndexOf("?")) + 1) : "", i);
    }
    return index;
  }
  // first returns where a loop over list may start: at the first entry that can
  // match text, or else at the last, so that the loop's variables end up the same.
  function first(list, text) {
    if (!loaded || typeof text !== "string" || !Array.isArray(list) || list.length < 16) return 0;
    if (text.endsWith !== endsWith) return 0; // the script's own may have quirks
    let index = endings.get(list);
    if (index === undefined) {
      endings.set(list, null); // a list that is used only once is not worth indexing
      return 0;
    }
    if (index === null) endings.set(list, index = indexEndings(list));
    let start = list.length - 1;
    for (let i = 0; i <= text.length; i++) {
      const at = index.get(text.slice(i));
      if (at < start) start = at;
    }
    return start;
  }
  Object.defineProperty(global, "__pacFirst", { value: first });

  function rest(list, text) {
    const start = first(list, text);
    return start === 0 ? list : list.slice(start);
  }
  Object.defineProperty(global, "__pacRest", { value: rest });

  // The constant lists that scans.go has found, kept so that each is built and
  // indexed once. While loading, a script may yet change what it is given.
  const lists = { __proto__: null };
  function keep(n, list) {
    if (list !== undefined && loaded) lists[n] = list;
    return list ?? lists[n];
  }
  Object.defineProperty(global, "__pacList", { value: keep });

  // Without arguments, this only checks that there is an entry point.
  return function (url, host) {
    const find = typeof FindProxyForURL === "function" ? FindProxyForURL :
      typeof FindProxyForURLEx === "function" ? FindProxyForURLEx : null;
    if (find === null) throw "the script does not define the function FindProxyForURL";
    if (url === undefined) return "";
    loaded = true;
    answers.clear();
    const result = find.call(global, url, host);
    if (result === null) return "";
    if (typeof result === "string" || result instanceof String) return String(result);
    throw "FindProxyForURL returned " + (result === undefined ? "nothing" : "a value of type " + typeof result) +
      ", not a string such as \"DIRECT\"";
  };
})(globalThis);
