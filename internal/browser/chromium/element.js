// Does one verb to the element that is this. For "click", it gives the point to click, or what covers it, as JSON.
// A frame is then given the point inside it, and gives that point as its own page sees it.
function (verb, text) {
	const view = this.ownerDocument.defaultView;
	if (!this.isConnected) return "";
	if (verb !== "click") {
		this.focus();
		if (verb === "fill") this.select ? this.select() : view.getSelection().selectAllChildren(this);
		if (verb === "select") {
			this.selectedIndex = [...this.options].findIndex((o) => o.label.replace(/\s+/g, " ") === text);
			for (const type of ["input", "change"]) this.dispatchEvent(new view.Event(type, { bubbles: true }));
		}
		return "{}";
	}
	const aim = () => {
		const box = [...this.getClientRects()].find((r) => r.width && r.height) ?? this.getBoundingClientRect();
		const inner = text && JSON.parse(text);
		const x = box.x + (inner ? this.clientLeft + inner.x : box.width / 2);
		const y = box.y + (inner ? this.clientTop + inner.y : box.height / 2);
		const hit = this.getRootNode().elementFromPoint(x, y);
		// What a slot shows belongs to the host, and a control may be drawn by its label.
		const lands = this.contains(hit) || this.getRootNode().host?.contains(hit) ||
			hit?.closest("label")?.control === this;
		return { x, y, cover: lands ? "" : hit?.cloneNode().outerHTML ?? "the window's edge" };
	};
	if (aim().cover) this.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
	return JSON.stringify(aim());
}
