package canvas

import (
	"image"
	"image/draw"
	"math"
	"strings"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// Style is how text looks.
type Style struct {
	// Size is the height of the em, in points.
	Size   float64
	Bold   bool
	Colour Colour
	// Align is the share of the text's width that lies left of its anchor: 0, ½ or 1.
	Align float64
}

// In is s in another colour.
func (s Style) In(colour Colour) Style {
	s.Colour = colour
	return s
}

// Centred is s anchored at its middle.
func (s Style) Centred() Style {
	s.Align = 0.5
	return s
}

// Right is s anchored at its end.
func (s Style) Right() Style {
	s.Align = 1
	return s
}

// Text paints one line, with the middle of its capitals level with the anchor. It returns the
// x at which the line ends.
func (c Canvas) Text(anchor Point, style Style, text string) float64 {
	if !anchor.finite() {
		return anchor.X
	}
	const halfCapital = 0.36 // ems
	face := c.fonts.face(style)
	x := math.Round((anchor.X - style.Align*c.Width(style, text)) * c.Scale)
	baseline := int(math.Round((anchor.Y + halfCapital*style.Size) * c.Scale))
	pixel, opacity := style.Colour.Pixel(), weight(c.opacity)
	for _, r := range text {
		whole := math.Floor(x)
		g := face.glyph(r, int((x-whole)*phases))
		origin := image.Pt(int(whole), baseline)
		box := g.mask.Rect.Add(origin).Intersect(c.clip)
		for y := box.Min.Y; y < box.Max.Y; y++ {
			row := c.row(box.Min.X, box.Max.X, y)
			start := g.mask.PixOffset(box.Min.X-origin.X, y-origin.Y)
			for i, alpha := range g.mask.Pix[start : start+box.Dx()] {
				if alpha != 0 {
					cover(row[4*i:], pixel, (uint32(alpha)+1)*opacity>>8)
				}
			}
		}
		x += g.advance
	}
	return x / c.Scale
}

// Width is the width of a line of text, in points.
func (c Canvas) Width(style Style, text string) float64 {
	face, width := c.fonts.face(style), 0.0
	for _, r := range text {
		width += face.glyph(r, 0).advance
	}
	return width / c.Scale
}

// Shorten is text, cut short with an ellipsis if it is wider than width.
func (c Canvas) Shorten(style Style, text string, width float64) string {
	if c.Width(style, text) <= width {
		return text
	}
	const ellipsis = "…"
	if head := text[:c.fitting(style, text, width-c.Width(style, ellipsis))]; head != "" {
		return head + ellipsis
	}
	return ""
}

// Wrap breaks text into lines no wider than width, between words where it can.
func (c Canvas) Wrap(style Style, text string, width float64) []string {
	var lines []string
	for text = strings.ReplaceAll(text, "\n", " "); text != ""; {
		n := c.fitting(style, text, width)
		if n == 0 {
			break
		}
		if space := strings.LastIndexByte(text[:n], ' '); n < len(text) && space > 0 {
			n = space
		}
		lines, text = append(lines, text[:n]), strings.TrimLeft(text[n:], " ")
	}
	return lines
}

// fitting is how many bytes of text fit in width.
func (c Canvas) fitting(style Style, text string, width float64) int {
	face := c.fonts.face(style)
	for i, r := range text {
		if width -= face.glyph(r, 0).advance / c.Scale; width < 0 {
			return i
		}
	}
	return len(text)
}

// phases is the number of positions within a pixel at which a glyph is rasterised.
const phases = 4

// fonts keeps every glyph that a canvas has painted.
type fonts struct {
	scale float64
	faces map[Style]*face
}

type face struct {
	outlines font.Face
	glyphs   map[rune]*[phases]glyph
}

type glyph struct {
	// mask has its origin on the baseline.
	mask *image.Alpha
	// advance is in pixels.
	advance float64
}

func newFonts(scale float64) *fonts { return &fonts{scale, map[Style]*face{}} }

// typefaces are the Go fonts, by boldness. They are compiled in, so they always parse.
var typefaces = sync.OnceValue(func() map[bool]*opentype.Font {
	regular, _ := opentype.Parse(goregular.TTF)
	medium, _ := opentype.Parse(gomedium.TTF)
	return map[bool]*opentype.Font{false: regular, true: medium}
})

func (f *fonts) face(style Style) *face {
	key := Style{Size: style.Size, Bold: style.Bold}
	if f.faces[key] == nil {
		// NewFace has no way to fail.
		outlines, _ := opentype.NewFace(typefaces()[style.Bold], &opentype.FaceOptions{Size: style.Size * f.scale, DPI: 72})
		f.faces[key] = &face{outlines, map[rune]*[phases]glyph{}}
	}
	return f.faces[key]
}

func (f *face) glyph(r rune, phase int) *glyph {
	all := f.glyphs[r]
	if all == nil {
		all = new([phases]glyph)
		f.glyphs[r] = all
	}
	g := &all[phase]
	if g.mask == nil {
		box, mask, corner, advance, _ := f.outlines.Glyph(fixed.Point26_6{X: fixed.Int26_6(64 * phase / phases)}, r)
		g.mask, g.advance = image.NewAlpha(box), float64(advance)/64
		if mask != nil {
			draw.Draw(g.mask, box, mask, corner, draw.Src)
		}
	}
	return g
}
