// Runs a caller's script, which may be an expression, statements, a function,
// or a function's body. The fields are those of scriptResult.
async ({ source, limit }) => {
	const parses = () => {
		try { (0, eval)("throw 0;\n" + source); } catch (e) { return e === 0; }
	};
	const compile = () => {
		try { return (0, eval)(`async () => (${source}\n)`); } catch {}
		if (parses()) return () => (0, eval)(source);
		return (0, eval)(`async () => {${source}\n}`);
	};
	const late = {};
	let timer;
	try {
		const script = compile();
		const run = async () => {
			const value = await script();
			return typeof value === "function" && /^\s*(async\b|function\b|\(|\w+\s*=>)/.test(source) ? value() : value;
		};
		const value = await Promise.race([run(), new Promise((resolve) => { timer = setTimeout(resolve, limit, late); })]);
		if (value === late) return { late: true };
		if (value === undefined) return {};
		if (typeof value === "string") return { value };
		const plain = (_, v) => typeof v === "bigint" ? String(v) : v instanceof Element ? v.outerHTML :
			v instanceof NodeList || v instanceof HTMLCollection || v instanceof Set || v instanceof Map ? [...v] : v;
		return { value: JSON.stringify(value, plain) ?? String(value) };
	} catch (e) {
		return { thrown: String(e) || "an empty error" };
	} finally {
		clearTimeout(timer);
	}
}
