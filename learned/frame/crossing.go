package frame

import (
	"errors"
	"image"
)

// Crossing has the colours that tell the subject from a bystander in the same place.
type Crossing struct {
	Subject []colour `json:"subject"`
	Others  []colour `json:"others"`
}

func (c *Crossing) check() error {
	if c != nil && (len(c.Subject) == 0 || len(c.Others) == 0 || len(c.Subject)+len(c.Others) > mostColours) {
		return errors.New("a crossing has too few or too many colours")
	}
	return nil
}

// unmixer takes a bystander out of a pixel. It sees each pixel as a mixture of two colours, out of the background's there,
// the subject's and the others'. Where one of them is another's, the background takes its share.
type unmixer struct {
	subject, others []tint
	// nearest has the subject's colour and the other whose mixture comes nearest to each colour, by its five high bits a channel.
	nearest [1 << 15]struct{ subject, other uint8 }
}

type tint [3]float32

func tintOf(rgb []uint8) tint { return tint{float32(rgb[0]), float32(rgb[1]), float32(rgb[2])} }

// between gives the share of b in the mixture of a and b that is nearest to t, and its squared distance.
func (t tint) between(a, b tint) (share, distance float32) {
	var along, length, away float32
	for c := range t {
		along, length, away = along+(t[c]-a[c])*(b[c]-a[c]), length+(b[c]-a[c])*(b[c]-a[c]), away+(t[c]-a[c])*(t[c]-a[c])
	}
	share = clamp(along / length)
	return share, away - share*(2*along-share*length)
}

// nearestTo is the one of some colours whose mixture with a comes nearest to t, with its share and squared distance.
func (t tint) nearestTo(a tint, colours []tint) (index int, share, distance float32) {
	for i, b := range colours {
		if s, d := t.between(a, b); i == 0 || d < distance {
			index, share, distance = i, s, d
		}
	}
	return index, share, distance
}

func newUnmixer(c *Crossing) *unmixer {
	if c == nil {
		return nil
	}
	u := new(unmixer)
	for _, own := range c.Subject {
		u.subject = append(u.subject, tintOf(own[:]))
	}
	for _, other := range c.Others {
		u.others = append(u.others, tintOf(other[:]))
	}
	for bin := range u.nearest {
		t, least := tintOf([]uint8{uint8(bin>>10<<3 | 4), uint8(bin>>5<<3 | 4), uint8(bin<<3 | 4)}), float32(0)
		for i, other := range u.others {
			if k, _, distance := t.nearestTo(other, u.subject); i == 0 || distance < least {
				u.nearest[bin].subject, u.nearest[bin].other, least = uint8(k), uint8(i), distance
			}
		}
	}
	return u
}

// apply takes the bystanders out of part of a steady frame.
func (u *unmixer) apply(frame *image.RGBA, f *Framing, part image.Rectangle) {
	// A pixel within noise of the background stays. So does one that the subject explains nearly as well, in squared levels.
	const noise, doubt = 8, 4 * 4
	for y := part.Min.Y; y < part.Max.Y; y++ {
		pix := frame.Pix[y*frame.Stride+4*part.Min.X:]
		for rgb := f.Background[3*(y*f.Size.X+part.Min.X):][:3*part.Dx()]; len(rgb) >= 3 && len(pix) >= 4; rgb, pix = rgb[3:], pix[4:] {
			if colour(pix).distance(colour(rgb)) <= noise*noise {
				continue
			}
			t, still := tintOf(pix), tintOf(rgb)
			pair := u.nearest[int(pix[0]>>3)<<10|int(pix[1]>>3)<<5|int(pix[2]>>3)]
			own := u.subject[pair.subject]
			share, mixed := t.between(u.others[pair.other], own)
			_, _, alone := t.nearestTo(still, u.subject)
			_, _, absent := t.nearestTo(still, u.others)
			if alone <= min(mixed, absent)+doubt {
				continue
			}
			if absent <= mixed+doubt {
				share = 0
			}
			// The pixel's own colour stands for the subject's as far as it is pure, which keeps a texture.
			for c := range t {
				pix[c] = toByte(mix(still[c], mix(own[c], t[c], share*share*share*share), share) / 255)
			}
		}
	}
}
