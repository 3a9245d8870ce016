// Gives the document, and the open shadow roots and frames' documents that its scripts can reach.
() => {
	const roots = [document];
	for (const root of roots) {
		for (const e of root.querySelectorAll("*")) {
			const inner = e.shadowRoot ?? e.contentDocument;
			if (inner) roots.push(inner);
		}
	}
	return roots;
}
