// RegExp.$1 and its kin, which browsers have and QuickJS lacks. Every method
// that matches goes through exec once that has been replaced.
(function () {
  const exec = RegExp.prototype.exec;
  let last = Object.assign([""], { index: 0, input: "" });
  RegExp.prototype.exec = function (text) {
    const match = exec.call(this, text);
    // The script is free to change the array that it gets.
    if (match !== null) last = Object.assign([], match);
    return match;
  };
  // The built-in test would reach exec too, but by a slower way.
  RegExp.prototype.test = function (text) {
    return this.exec(text) !== null;
  };
  function define(names, get) {
    for (const name of names) {
      Object.defineProperty(RegExp, name, { get: get, set: function () {}, configurable: true });
    }
  }
  for (let i = 1; i <= 9; i++) define(["$" + i], () => last[i] ?? "");
  define(["input", "$_"], () => last.input);
  define(["lastMatch", "$&"], () => last[0]);
  define(["lastParen", "$+"], () => last.length > 1 && last[last.length - 1] || "");
  define(["leftContext", "$`"], () => last.input.slice(0, last.index));
  define(["rightContext", "$'"], () => last.input.slice(last.index + last[0].length));
})();
