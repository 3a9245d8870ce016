// Submits the focused field's form if Enter would not, and reports whether it did.
() => {
	const field = document.activeElement, form = field?.form;
	if (!form) return false;
	const parts = [...form.elements];
	const hasButton = parts.some((e) => e.type === "submit");
	const lines = parts.filter((e) => e.localName === "input" && !/^(hidden|checkbox|radio|button|reset|file)$/.test(e.type));
	if (field.localName === "input" && (hasButton || lines.length === 1)) return false;
	HTMLFormElement.prototype.requestSubmit.call(form, parts.find((e) => e.type === "submit"));
	return true;
}
