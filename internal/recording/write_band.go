package recording

import (
	"fmt"
	"slices"
)

// The bounds of an output's band are named by adding these to its name.
const LowSuffix, HighSuffix = "_low", "_high"

// WithBand is l with two more columns for each output, after all the others: the bounds of its band.
// They take the place of any columns of those names that were not read, as in an earlier forecast.
func (l Layout) WithBand() (Layout, error) {
	header, uses := l.header, l.uses
	l.header, l.uses, l.arrays = slices.Clone(header), slices.Clone(uses), slices.Clone(l.arrays)
	for _, f := range l.fields {
		for k, suffix := range []string{LowSuffix, HighSuffix} {
			bound := fieldUse{f.Field, lowRole + role(k)}
			if bound.Name += suffix; slices.Contains(header, bound.Name) || slices.ContainsFunc(l.fields, func(other fieldUse) bool { return other.Name == bound.Name }) {
				return l, fmt.Errorf("the band of %q needs the name %q, which the recording has: rename that array", f.Name, bound.Name)
			}
			l.fields = append(slices.Clip(l.fields), bound)
		}
	}
	for j, output := range uses {
		if output.role != outputRole {
			continue
		}
		for k, suffix := range []string{LowSuffix, HighSuffix} {
			name, bound := header[j]+suffix, use{role: lowRole + role(k), place: output.place}
			switch taken := slices.Index(header, name); {
			case taken < 0:
				l.header, l.uses, l.arrays = append(l.header, name), append(l.uses, bound), append(l.arrays, nil)
			case uses[taken].role == unused:
				l.uses[taken] = bound
			default:
				return l, fmt.Errorf("the band of %q needs the name %q, which a column of the model has: rename that column, and train again", header[j], name)
			}
		}
	}
	return l, nil
}
