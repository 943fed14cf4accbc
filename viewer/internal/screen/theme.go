package screen

import (
	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
)

// Greys, from the back to the front.
const (
	backdrop canvas.Colour = 0x101319
	surface  canvas.Colour = 0x1a1e27
	raised   canvas.Colour = 0x272d3a
	outline  canvas.Colour = 0x3b4354
	muted    canvas.Colour = 0x8f99ad
	ink      canvas.Colour = 0xe9ecf2
)

// alarm is for errors and for recording. It never stands for a model.
const alarm canvas.Colour = 0xf0703a

// modelColours are from Okabe and Ito's palette, which colour-blind readers can tell apart. The
// truth is always ink.
var modelColours = [play.MaxModels]canvas.Colour{0xe69f00, 0x56b4e9, 0x009e73, 0xcc79a7}

var (
	heading = canvas.Style{Size: 16, Bold: true, Colour: ink}
	label   = canvas.Style{Size: 12.5, Bold: true, Colour: ink}
	body    = canvas.Style{Size: 12.5, Colour: ink}
	note    = canvas.Style{Size: 11.5, Colour: muted}
	tick    = canvas.Style{Size: 10.5, Colour: muted}
)

// Sizes, in points.
const (
	margin        = 14
	gap           = 10
	radius        = 7
	captionHeight = 22
	lineWidth     = 1.6
)
