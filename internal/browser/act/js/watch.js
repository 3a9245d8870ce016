// Watches what the next action sets off, until settle.js ends the watch.
// Where scripts run apart from the page, as in Camoufox, only the listeners work.
({ accept }) => {
	const key = Symbol.for("pacfetch.watch");
	window[key]?.stop();
	const undo = [];
	const watch = {
		busy: new Set(), dialogs: [], later: setTimeout.bind(window), stop: () => undo.splice(0).forEach((f) => f()),
	};
	Object.defineProperty(window, key, { value: watch, configurable: true });
	const listen = (type, f) => {
		addEventListener(type, f, true);
		undo.push(() => removeEventListener(type, f, true));
	};
	const wrap = (owner, name, f) => {
		const own = owner[name];
		const wrapped = new Proxy(own, { apply: (_, self, args) => f(() => own.apply(self, args), args, self) });
		owner[name] = wrapped;
		undo.push(() => owner[name] === wrapped && (owner[name] = own));
	};
	let lastEnd = -Infinity;
	const begin = (id = {}) => (watch.busy.add(id), () => { watch.busy.delete(id); lastEnd = performance.now(); });

	listen("beforeunload", () => { watch.leaving = true; });
	// The page may come back from the back-forward cache.
	listen("pagehide", () => { watch.stop(); delete window[key]; });
	const elsewhere = (target) => target && !/^_(self|top|parent)$/i.test(target) && target !== window.name &&
		!document.querySelector(`iframe[name="${CSS.escape(target)}"]`);
	const baseTarget = () => document.querySelector("base[target]")?.target;
	listen("submit", (e) => { if (elsewhere(e.target.getAttribute("target") || baseTarget())) watch.opener = e; });
	listen("click", (e) => {
		watch.landed = true;
		if (e.composedPath().some((node) => node.matches?.("a[href][download]"))) watch.saver = e;
		const link = e.composedPath().find((node) => node.matches?.("a[href]:not([download])"));
		if (link && elsewhere(link.target || baseTarget())) watch.opener = e;
	});
	// camofox clicks again when the first click is slow to finish.
	let presses = 0;
	for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
		listen(type, (e) => {
			if (type === "pointerdown" && watch.landed) presses++;
			if (presses && e.isTrusted) e.preventDefault(), e.stopImmediatePropagation();
		});
	}

	wrap(window, "open", (call, args) => { if (elsewhere(args[1] || "_blank")) watch.opener = {}; return call(); });
	wrap(HTMLElement.prototype, "click", (call, _, link) => {
		if (link.matches("a[href][download]")) watch.saver = {};
		return call();
	});
	wrap(window, "fetch", (call) => call().finally(begin()));
	for (const read of ["json", "text"]) wrap(Response.prototype, read, (call) => call().finally(begin()));
	wrap(XMLHttpRequest.prototype, "send", (call, _, request) => (request.addEventListener("loadend", begin()), call()));
	// A short timer counts if the action, or the answer to one of its requests, set it.
	wrap(window, "setTimeout", (call, args) => {
		const [f, delay] = args;
		const byAction = window.event?.isTrusted && window.event instanceof UIEvent ||
			/^(submit|change)$/.test(window.event?.type);
		const byAnswer = performance.now() - lastEnd < 20;
		if (typeof f !== "function" || delay > 1000 || !(byAction || byAnswer)) return call();
		args[0] = function (...rest) { watch.busy.delete(id); return f.apply(this, rest); };
		const id = call();
		watch.busy.add(id);
		return id;
	});
	wrap(window, "clearTimeout", (call, [id]) => (watch.busy.delete(id), call()));
	for (const kind of ["alert", "confirm", "prompt"]) {
		wrap(window, kind, (_, [message = "", preset = ""]) => {
			watch.dialogs.push({ kind, message: String(message).slice(0, 200), accepted: accept || kind === "alert" });
			// The stored copy is for when the answer makes the page leave.
			try { sessionStorage.setItem(key.description, JSON.stringify(watch.dialogs.slice(0, 3))); } catch {}
			return { confirm: accept, prompt: accept ? String(preset) : null }[kind];
		});
	}
	return {};
}
