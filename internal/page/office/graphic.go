package office

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

// picture returns what stands for a picture with the given properties. It has no
// address that a reader could fetch.
func picture(props *element) string {
	return caption("Picture", text.OneLine(cmp.Or(props.attr("descr"), props.attr("title"))))
}

// caption returns "(kind: about)", or "(kind)" if about is empty.
func caption(kind, about string) string {
	if about != "" {
		kind += ": " + about
	}
	return "(" + kind + ")"
}

// graphic places the chart or SmartArt diagram that e refers to.
func (p part) graphic(f *flow, e *element) {
	if e.name == "chart" {
		p.chart(f, p.load(p.parts[e.attr("r:id")]))
		return
	}
	for point := range p.scan(p.parts[e.attr("r:dm")], "pt") {
		var lines []string
		for paragraph := range point.find("p") {
			lines = append(lines, paragraph.words())
		}
		if words := text.OneLine(strings.Join(lines, " ")); words != "" {
			f.item(p.newNode(atom.P, words), marker{})
		}
	}
}

// chartTitle names a chart.
func chartTitle(chart *element) string {
	title := chart.child("chart", "title")
	return caption("Chart", cmp.Or(title.words(), title.first("v").content()))
}

// chart places a chart's title, and the figures saved with it as a table with a
// row for each series.
func (p part) chart(f *flow, chart *element) {
	f.block(p.newNode(atom.P, chartTitle(chart)))
	table := dom.NewElement(atom.Table, "")
	var categories map[int]string
	for series := range chart.find("ser") {
		if !p.ok() {
			return
		}
		values := p.points(cmp.Or(series.child("val"), series.child("yVal")))
		names := p.points(cmp.Or(series.child("cat"), series.child("xVal")))
		addRow := func(name string, cells map[int]string) {
			row := p.add(table, atom.Tr, "")
			p.add(row, atom.Td, name)
			order := categories
			if len(order) == 0 {
				order = values
			}
			for _, i := range slices.Sorted(maps.Keys(order)) {
				p.add(row, atom.Td, cells[i])
			}
		}
		if len(names) > 0 && !maps.Equal(names, categories) {
			categories = names
			addRow("", names)
		}
		addRow(series.child("tx").first("v").content(), values)
	}
	head(table)
	f.block(table)
}

// points returns a series' values or categories as shown, by index. A category
// follows the names of the groups that it is in, as in "2025 Q1".
func (p part) points(e *element) map[int]string {
	levels := slices.Collect(e.find("lvl")) // the categories, and then ever larger groups
	if levels == nil {
		all := map[int]string{}
		code := e.first("formatCode")
		format := parseFormat(code.content())
		for point := range e.find("pt") {
			value := point.child("v").content()
			if code != nil {
				value = format.show(value, false)
			}
			all[point.number("idx", 0)] = value
		}
		return all
	}
	all := p.points(levels[0])
	for i := 1; i < len(levels) && p.ok(); i++ {
		groups, group := p.points(levels[i]), "" // a group is named at its first category
		for _, at := range slices.Sorted(maps.Keys(all)) {
			group = cmp.Or(groups[at], group)
			p.spend(1, len(group))
			if p.err == nil {
				all[at] = group + " " + all[at]
			}
		}
	}
	return all
}
