// Gives the page as plain HTML that reads as the page looks, as far as a script can know that: with open shadow
// roots in place, with what styles hide, strike out or preformat marked, and with fields' values but for passwords.
(() => {
	const inert = document.implementation.createHTMLDocument(""); // where a copy loads and runs nothing
	const isVisible = (e) => getComputedStyle(e).visibility === "visible";
	// Within what is hidden, or is not drawn as text, styles say nothing more.
	const copy = (node, judged) => {
		const twin = inert.importNode(node);
		if (node.nodeType !== Node.ELEMENT_NODE || node.localName === "noscript") return twin;
		judged &&= !node.matches("head,script,style,template,svg,math,select,[hidden=until-found]");
		if (judged) {
			const style = getComputedStyle(node), mark = (s) => twin.setAttribute("style", `${twin.style.cssText};${s}`);
			judged = !twin.toggleAttribute("hidden", style.display === "none" ||
				!isVisible(node) && ![...node.querySelectorAll("*")].some(isVisible));
			if (/line-through/.test(style.textDecorationLine)) mark("text-decoration:line-through");
			if (/^(pre|break)/.test(style.whiteSpace)) mark("white-space:pre");
		}
		if (node.localName === "input") {
			twin.setAttribute("value", /password/i.test(node.type + node.autocomplete) ? "" : node.value);
			twin.toggleAttribute("checked", node.checked);
		}
		if (node.localName === "option") twin.toggleAttribute("selected", node.selected);
		const slotted = node.assignedNodes?.();
		for (const child of slotted?.length ? slotted : (node.shadowRoot ?? node).childNodes) {
			if (!node.shadowRoot || child.localName !== "style") twin.append(copy(child, judged));
		}
		if (node.localName === "textarea") twin.textContent = node.value;
		return twin;
	};
	return copy(document.documentElement ?? inert.body, true).outerHTML;
})()
