// Sets the focused field if it is one that typing does not replace: a picker, or an editable region.
({ text }) => {
	let field = document.activeElement;
	for (let inner; (inner = (field?.shadowRoot ?? field?.contentDocument)?.activeElement); ) field = inner;
	const page = field?.ownerDocument;
	if (field?.isContentEditable) {
		page.getSelection().selectAllChildren(field);
		return { done: page.execCommand(text ? "insertText" : "delete", false, text) };
	}
	if (field?.localName !== "input" || !/^(date|datetime-local|month|week|time|range|color)$/.test(field.type)) return {};
	const before = field.value, set = Object.getOwnPropertyDescriptor(page.defaultView.HTMLInputElement.prototype, "value").set;
	set.call(field, text);
	if (field.value.toLowerCase() !== text.toLowerCase()) {
		set.call(field, before);
		return { refused: field.type };
	}
	for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
	return { done: true };
}
