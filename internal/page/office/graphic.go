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
		values := points(cmp.Or(series.child("val"), series.child("yVal")))
		names := points(cmp.Or(series.child("cat"), series.child("xVal")))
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

// points returns a series' values or categories as shown, by index.
func points(e *element) map[int]string {
	all := map[int]string{}
	code := e.first("formatCode")
	format := parseFormat(code.content())
	for point := range e.find("pt") {
		value, i := point.child("v").content(), point.number("idx", 0)
		if code != nil {
			value = format.show(value, false)
		}
		if all[i] == "" { // later ones are the groups that categories belong to
			all[i] = value
		}
	}
	return all
}
