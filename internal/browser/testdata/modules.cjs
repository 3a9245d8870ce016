// Prints a script that gives a page load(), a require() for the CommonJS packages named
// in the arguments. The first argument is the node_modules folder.
const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");

const [folder, ...names] = process.argv.slice(2);
const modules = new Map();
const resolve = (from, names) => JSON.stringify(Object.fromEntries(names.map((name) => [name, add(createRequire(from).resolve(name))])));
function add(path) {
	if (!modules.has(path)) {
		const source = readFileSync(path, "utf8");
		const needs = [...source.matchAll(/\brequire\(["']([^"']+)["']\)/g)].map((m) => m[1]).filter((name) => !/development|\.dev\b/.test(name));
		modules.set(path, "");
		modules.set(path, `[${resolve(path, needs)}, function (module, exports, require) {\n${source}\n}]`);
	}
	return path;
}
const top = resolve(`${folder}/`, names);
console.log(`{
const process = { env: { NODE_ENV: "production" } }, loaded = {};
const modules = {${[...modules].map(([path, entry]) => `${JSON.stringify(path)}: ${entry}`).join(",\n")}};
const requireIn = (paths) => (name) => {
	const path = paths[name], [needs, run] = modules[path];
	if (!loaded[path]) run(loaded[path] = { exports: {} }, loaded[path].exports, requireIn(needs));
	return loaded[path].exports;
};
window.load = requireIn(${top});
}`);
