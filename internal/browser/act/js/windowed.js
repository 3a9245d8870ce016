// Gives the first words of a list that draws only a window of its rows, or "". Such a list has far more room than its
// rows fill. So has a sidebar, but only the list changes when it is scrolled, after which the page is put back.
async (_, findRoots) => {
	const pause = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 100)));
	const parentOf = (e) => e.assignedSlot ?? e.parentElement ?? e.parentNode?.host ??
		e.ownerDocument.defaultView?.frameElement;
	let tries = 4;
	for (const list of findRoots().flatMap((root) => [...root.querySelectorAll(":has(> :nth-child(4))")])) {
		const words = list.textContent.trim(), around = [];
		let room = list, filled = 0;
		for (const row of list.children) if (row.textContent.trim()) filled += row.offsetHeight;
		for (let e = list; e; e = parentOf(e)) around.push([e, e.scrollTop]);
		// The room may be that of a box around the list, with little else in it.
		const isRoomy = () => room.scrollHeight > 2 * filled + 1000;
		while (filled && !isRoomy() && parentOf(room)?.textContent.trim().length < 1.5 * words.length) {
			room = parentOf(room);
		}
		if (!filled || !isRoomy() || tries-- <= 0) continue;
		let changed = false;
		for (const block of ["end", "start"]) {
			room.scrollTo({ top: block === "end" ? room.scrollHeight : 0, behavior: "instant" });
			room.scrollIntoView({ block, behavior: "instant" });
			await pause();
			changed ||= !list.isConnected || list.textContent.trim().slice(0, 200) !== words.slice(0, 200);
		}
		for (const [e, top] of around) e.scrollTo({ top, behavior: "instant" });
		await pause();
		if (changed) return words.replace(/\s+/g, " ").slice(0, 40);
	}
	return "";
}
