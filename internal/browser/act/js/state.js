// Describes the page. The fields are those of PageState.
(want) => {
	const entry = performance.getEntriesByType("navigation")[0] ?? {};
	const broken = /^(chrome-error:|about:\w*(error|blocked))/.test(document.documentURI);
	const watch = window[Symbol.for("pacfetch.watch")];
	const state = {
		url: broken && location.protocol === "chrome-error:" ? entry.name : location.href,
		source: entry.name?.split("#")[0],
		title: broken ? "" : document.title.slice(0, 1000),
		document: String(performance.timeOrigin),
		ready: document.readyState,
		status: entry.responseStatus || 0,
		type: document.contentType,
		broken,
		code: broken ? (document.querySelector(".error-code")?.textContent ||
			document.documentURI.match(/[?&]e=(\w+)/)?.[1] || "") : "",
		leaving: !!watch?.leaving,
		saving: !!watch?.saver && !watch.saver.defaultPrevented,
		landed: !!watch?.landed,
	};
	if (want.parts) {
		const resources = performance.getEntriesByType("resource").filter((e) => /^http/.test(e.name));
		state.parts = [...new Set(resources.map((e) => new URL(e.name).origin))];
	}
	return state;
}
