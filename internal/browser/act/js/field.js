// Does one step of filling a field. The step "take" finds the field, and the others go on with it.
async ({ step, ...args }) => {
	const key = Symbol.for("pacfetch.field");
	const focused = () => {
		let e = document.activeElement;
		for (let inner; (inner = (e?.shadowRoot ?? e?.contentDocument)?.activeElement); ) e = inner;
		return e;
	};
	if (step === "take") {
		const named = args.selector && document.querySelector(args.selector);
		const field = args.selector && !named?.contains(document.activeElement) ? named : focused();
		Object.defineProperty(window, key, { value: { field, files: [] }, configurable: true });
	}
	const held = window[key], field = held?.field;
	if (!field?.isConnected) return { gone: true };
	const page = field.ownerDocument, view = page.defaultView, box = field.closest("[role=combobox]");

	const later = window[Symbol.for("pacfetch.watch")]?.later ?? setTimeout; // a timer that watch.js does not count
	const pause = (ms) => new Promise((resolve) => later(resolve, ms));
	const tidy = (s) => (s ?? "").replace(/\s+/g, " ").trim();
	const visible = (e) => e.getClientRects().length > 0 && view.getComputedStyle(e).visibility === "visible";
	const changed = () => ["input", "change"].forEach((type) =>
		field.dispatchEvent(new view.Event(type, { bubbles: true, composed: true })));
	const click = (e) => {
		e.scrollIntoView({ block: "nearest" });
		const { x, y, width, height } = e.getBoundingClientRect();
		for (const type of ["pointermove", "mousemove", "pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
			e.dispatchEvent(new view[type.startsWith("pointer") ? "PointerEvent" : "MouseEvent"](type, {
				bubbles: true, cancelable: true, composed: true, view, detail: 1, pointerType: "mouse",
				clientX: x + width / 2, clientY: y + height / 2,
			}));
		}
	};
	// An editor keeps its text to itself, and shows only a part. Every one takes a paste and answers a copy.
	const clipboard = (type, text) => {
		const event = new view.ClipboardEvent(type, {
			bubbles: true, cancelable: true, composed: true, clipboardData: new view.DataTransfer(),
		});
		if (text) event.clipboardData.setData("text/plain", text);
		return field.dispatchEvent(event) ? undefined : event.clipboardData.getData("text/plain");
	};
	const options = () => {
		const root = field.getRootNode();
		const ids = [field, box].flatMap((e) =>
			["aria-controls", "aria-owns"].flatMap((name) => e?.getAttribute(name)?.split(/\s+/) ?? []));
		const lists = [...new Set(ids)].map((id) => root.getElementById(id)).filter(Boolean);
		const shown = (lists.length ? lists : [root])
			.flatMap((list) => [...list.querySelectorAll("[role=option]")]).filter(visible);
		return shown.filter((e) => e.ariaDisabled !== "true" && (lists.length || !held.others.includes(e)));
	};
	// A list may show its choice beside its input, and not in it.
	const besides = () => {
		const skipped = "[role=listbox],[role=option],[aria-live],label,script,style";
		const words = (e) => e.nodeType === Node.TEXT_NODE ? e.data :
			e.nodeType !== Node.ELEMENT_NODE || e.matches(skipped) ? "" : [...e.childNodes].map(words).join("");
		for (let e = field, up = 0; e && up < 4; e = e.parentElement, up++) if (tidy(words(e))) return tidy(words(e));
		return "";
	};

	return {
		take() {
			const input = field.localName === "input", area = field.localName === "textarea";
			const typed = (input || area) && !field.readOnly;
			const list = box || field.ariaHasPopup === "listbox";
			const search = typed &&
				(field.type === "search" || field.name === "q" || field.closest("search,[role=search]"));
			// Options that show while this list is closed belong to other lists.
			held.others = (box ?? field).ariaExpanded === "true" ? [] :
				[...field.getRootNode().querySelectorAll("[role=option]")].filter(visible);
			const kinds = {
				frame: field.matches("iframe,frame"),
				select: field.localName === "select",
				file: input && field.type === "file",
				picker: input && /^(date|datetime-local|month|week|time|range|color)$/.test(field.type),
				editor: field.isContentEditable && !list || field.editContext ||
					area && field.closest(".monaco-editor,.CodeMirror,.ace_editor"),
				list: list && !search && !field.list,
				text: typed,
			};
			return {
				kind: Object.keys(kinds).find((kind) => kinds[kind]), focused: field === focused(),
				mac: /^Mac/.test(navigator.platform), secret: field.type === "password", multiple: !!field.multiple,
				typed: !!(typed || field.isContentEditable) && field.ariaReadOnly !== "true",
				value: String(field.value ?? ""), checked: field.checked ?? field.ariaChecked === "true",
			};
		},
		async read() {
			await pause(0); // for a page that puts its own value back
			const value = field.localName === "select" ? field.selectedOptions[0]?.label : field.value ?? field.innerText;
			return { value: String(value ?? ""), gone: !field.isConnected, focused: field === focused() };
		},
		set({ text }) {
			const before = field.value;
			const set = Object.getOwnPropertyDescriptor(view.HTMLInputElement.prototype, "value").set;
			set.call(field, text);
			if (field.value.toLowerCase() === text.toLowerCase()) return changed(), {};
			set.call(field, before);
			return { refused: field.type };
		},

		async paste({ text }) {
			await pause(30); // an editor learns of the selection by an event
			if (clipboard("paste", text) === undefined && field.isContentEditable) {
				page.getSelection().selectAllChildren(field);
				page.execCommand("insertText", false, text);
			}
			return {};
		},
		async copy() {
			await pause(30);
			return { value: clipboard("copy") ?? field.value ?? field.innerText };
		},

		open: () => (click(field), {}),
		options() {
			held.options = options().slice(0, 1000);
			// An option may have a second line, or a code beside its name.
			const names = (e) => [e.ariaLabel, e.innerText, e.innerText.trim().split("\n")[0]].map(tidy).filter(Boolean);
			return { options: held.options.map((e) => ({ label: names(e)[0] ?? "", value: names(e).at(-1) })) };
		},
		choose({ index }) {
			const option = held.chosen = held.options[index];
			if (!option.isConnected) return { gone: true };
			// Where several can be chosen, a click on one that is would unselect it.
			if (option.ariaSelected !== "true" || !option.closest("[aria-multiselectable=true]")) click(option);
			return {};
		},
		chosen() {
			const open = held.chosen.isConnected && visible(held.chosen);
			// While its list is open, an input's text is only what was typed.
			return { value: `${open ? "" : field.value ?? ""} ${besides()}` };
		},
		// This submits the field's form if Enter would not.
		submit() {
			if (!field.form) return {};
			const parts = [...field.form.elements], button = parts.find((e) => e.type === "submit");
			const lines = parts.filter((e) =>
				e.localName === "input" && !/^(hidden|checkbox|radio|button|reset|file)$/.test(e.type));
			if (lines.includes(field) && (button || lines.length === 1)) return {};
			view.HTMLFormElement.prototype.requestSubmit.call(field.form, button);
			return { submitted: true };
		},
		leave: () => (field.blur(), {}),

		receive({ index, name, type, data }) {
			const text = atob(data), bytes = new Uint8Array(text.length);
			for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
			(held.files[index] ??= { name, type, parts: [] }).parts.push(bytes);
			return {};
		},
		attach() {
			const transfer = new view.DataTransfer();
			for (const { name, type, parts } of held.files.splice(0)) {
				transfer.items.add(new view.File(parts, name, { type }));
			}
			field.files = transfer.files;
			const value = [...field.files].map((file) => file.name).join("\n"); // a page may empty it once told
			return changed(), { value };
		},
	}[step](args);
}
