// Reports whether the page shows some text, or an element. The fields are those of presence.
({ text, selector }, findRoots) => {
	const roots = findRoots();
	const textOf = (root) => root.body?.innerText ??
		[...root.children].filter((e) => e.getClientRects().length).map((e) => e.innerText).join(" ");
	const hasText = (root) => textOf(root).replace(/\s+/g, " ").toLowerCase().includes(text);
	const hasElement = (root) => [...root.querySelectorAll(selector)].some((e) => e.getClientRects().length);
	if (text && !roots.some(hasText)) return {};
	try {
		return { present: !selector || roots.some(hasElement) };
	} catch {
		return { invalid: true };
	}
}
