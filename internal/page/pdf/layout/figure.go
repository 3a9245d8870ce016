package layout

import (
	"slices"

	"pacfetch/internal/page/passage"
)

// In points. What is smaller is an icon, a logo or an ornament.
const (
	minFigure = 64
	figureGap = 30 // between the parts of one
)

// withFigures returns lines with p.Figure where each figure is. That is a group of pictures, or of
// shapes that are not the background of text or a part of a table, such as the bars of a chart.
func (p Page) withFigures(lines []span) []span {
	shapes := slices.DeleteFunc(p.Shapes, func(b Box) bool {
		return slices.ContainsFunc(lines, func(s span) bool { return b.Covers(Word{Box: s.Box}) })
	})
	var figures []Box
	for _, b := range append(shapes, p.Pictures...) {
		for n := -1; n != len(figures); { // as it grows, it may reach more
			n = len(figures)
			figures = slices.DeleteFunc(figures, func(f Box) bool {
				across, down := b.distance(f)
				joins := max(across, down) < figureGap
				if joins {
					b = b.Union(f)
				}
				return joins
			})
		}
		figures = append(figures, b)
	}
	for _, f := range figures {
		at := slices.IndexFunc(lines, func(s span) bool { return s.Bottom > f.Top && s.Right > f.Left })
		if at < 0 {
			at = len(lines)
		}
		if min(f.Width(), f.Height()) >= minFigure {
			lines = slices.Insert(lines, at, span{Box: f, block: passage.One(passage.Block{}, p.Figure)})
		}
	}
	return lines
}
