// Finds the visible elements that a target means, and marks the element if
// there is just one. The fields are those of found.
({ target, role, name, partial, field, mark }) => {
	const fold = (s) => (s ?? "").replace(/\s+/g, " ").trim().toLowerCase();
	const is = (text) => {
		text = fold(text);
		return partial ? text.includes(name) : text === name || text.replace(/[\s:：*]+$/, "") === name;
	};
	const visible = (e) => e.getClientRects().length > 0 && getComputedStyle(e).visibility === "visible";
	const select = (selector) => {
		try { return [...document.querySelectorAll(selector)]; } catch { return []; }
	};
	const roleOf = (e) => e.getAttribute("role") ?? (e.isContentEditable ? "textbox" : {
		a: "link", button: "button", summary: "button", select: "combobox", textarea: "textbox",
		img: "img", li: "listitem",
		input: {
			checkbox: "checkbox", radio: "radio", file: "file",
			submit: "button", button: "button", reset: "button", image: "button",
		}[e.type] ?? "textbox",
	}[e.localName] ?? (/^h\d$/.test(e.localName) ? "heading" : e.localName));
	const textOf = (e) => e.localName === "input" ? (roleOf(e) === "button" ? e.value : "") :
		e.matches("select,textarea") ? "" : e.textContent;
	const labelText = (label) =>
		[...label.childNodes].filter((n) => !n.matches?.("select,textarea")).map((n) => n.textContent).join("");
	const labelsOf = (e) => [
		...[...e.labels ?? []].map(labelText),
		...["aria-label", "placeholder", "title", "alt"].map((a) => e.getAttribute(a)),
	];
	const innermost = (list) => list.filter((e) => !list.some((other) => other !== e && e.contains(other)));
	const controls = "a[href],button,input,select,textarea,summary,[role=button],[role=link],[onclick]";
	const preferControls = (list) => {
		const inControls = list.filter((e) => e.closest(controls));
		return inControls.length ? inControls : list;
	};

	const fields = "input,select,textarea,[contenteditable],[role=textbox],[role=combobox]";
	// A widget is often named by the box around its field.
	const fieldIn = (e) => {
		const inside = e.matches(fields) ? [] : [...e.querySelectorAll(fields)]
			.filter((f) => visible(f) && f.ariaHidden !== "true" && f.contentEditable !== "false");
		return e.control ?? (inside.length === 1 ? inside[0] : e);
	};
	const all = () => select(field ? fields : "body *");
	const byLabel = () => all().filter((e) => labelsOf(e).some(is));
	const byText = () => {
		const worded = all().filter((e) => is(textOf(e)));
		// textContent is quick, but holds the words of scripts and of hidden children too.
		const shown = worded.filter(visible).slice(0, 500).filter((e) => !partial || is(e.innerText || e.value));
		return shown.length ? preferControls(innermost(shown)) : worded.filter((e) => e.matches(controls));
	};
	const byRole = () => innermost(all().filter((e) => roleOf(e) === role && (is(textOf(e)) || labelsOf(e).some(is))));
	const byFieldName = () => field ? select(fields).filter((e) => e.name === target || e.id === target) : [];
	const ways = role ? [byRole] : partial ? [byLabel, byText] : [byLabel, byText, () => select(target), byFieldName];

	for (const e of select("[data-pacfetch]")) e.removeAttribute("data-pacfetch");
	let hidden = false;
	for (const way of ways) {
		const matches = field ? way().map(fieldIn) : way();
		// A page often hides a file input behind a label or a button of its own.
		const shown = matches.filter((e) => visible(e) || field && e.type === "file");
		hidden ||= matches.length > 0;
		if (!shown.length) continue;
		if (shown.length === 1) shown[0].setAttribute("data-pacfetch", mark);
		const pathTo = (e) => {
			if (e.id && select("#" + CSS.escape(e.id)).length === 1) return "#" + CSS.escape(e.id);
			if (e === document.body || !e.parentElement) return e.localName;
			const same = [...e.parentElement.children].filter((other) => other.localName === e.localName);
			const position = same.length > 1 ? `:nth-of-type(${same.indexOf(e) + 1})` : "";
			return `${pathTo(e.parentElement)}>${CSS.escape(e.localName)}${position}`;
		};
		return {
			count: shown.length,
			elements: shown.slice(0, 8).map((e) => ({
				selector: pathTo(e),
				role: roleOf(e),
				name: (labelsOf(e).find(Boolean) ?? textOf(e)).replace(/\s+/g, " ").trim().slice(0, 60),
				checked: e.checked ?? e.ariaChecked === "true",
				disabled: e.matches(":disabled") || field && e.readOnly === true && !e.closest("[role=combobox]"),
				options: e.localName === "select" ? [...e.options].map((o) => ({ label: o.label, value: o.value })) : null,
			})),
		};
	}
	return { hidden };
}
