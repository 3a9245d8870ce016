// Waits up to limit milliseconds for the requests and timers that watch.js saw, then ends the watch.
async ({ limit }) => {
	const key = Symbol.for("pacfetch.watch"), watch = window[key];
	let dialogs = [];
	if (watch) {
		const end = performance.now() + limit, tick = () => new Promise((resolve) => watch.later(resolve, 15));
		// A second quiet tick lets the handlers of what has just ended begin more.
		for (let quiet = 0; quiet < 2 && !watch.leaving && !watch.opener && performance.now() < end; await tick()) {
			quiet = watch.busy.size ? 0 : quiet + 1;
		}
		watch.stop();
		dialogs = watch.dialogs.splice(0).slice(0, 3);
	}
	try {
		if (!watch) dialogs = JSON.parse(sessionStorage.getItem(key.description)) ?? [];
		sessionStorage.removeItem(key.description);
	} catch {}
	return { dialogs, opening: !!watch?.opener && !watch.opener.defaultPrevented };
}
