// Runs a caller's script, which may be an expression, statements, a function,
// or a function's body. The fields are those of scriptResult.
// A program that sends the command again gets the first run's result.
({ source, limit, id }) => {
	const key = Symbol.for("pacfetch.run");
	if (window[key]?.id === id) return window[key].result;
	const parses = () => {
		try { (0, eval)("throw 0;\n" + source); } catch (e) { return e === 0; }
	};
	const compile = () => {
		try { return (0, eval)(`async () => (${source}\n)`); } catch {}
		if (parses()) return () => (0, eval)(source);
		return (0, eval)(`async () => {${source}\n}`);
	};
	const run = async () => {
		const value = await compile()();
		return typeof value === "function" && /^\s*(async\b|function\b|\(|\w+\s*=>)/.test(source) ? value() : value;
	};
	const plain = (_, v) => typeof v === "bigint" ? String(v) : v instanceof Element ? v.outerHTML :
		v instanceof NodeList || v instanceof HTMLCollection || v instanceof Set || v instanceof Map ? [...v] : v;
	const show = (value) => value === undefined ? {} :
		{ value: typeof value === "string" ? value : JSON.stringify(value, plain) ?? String(value) };
	const result = new Promise((resolve) => {
		const timer = setTimeout(resolve, limit, { late: true });
		run().then(show).catch((e) => ({ thrown: String(e) || "an empty error" }))
			.then(resolve).finally(() => clearTimeout(timer));
	});
	Object.defineProperty(window, key, { value: { id, result }, configurable: true });
	return result;
}
