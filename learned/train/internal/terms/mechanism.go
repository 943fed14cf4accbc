package terms

import "slices"

// tryMechanism fits the textbook law of positions q and their rates v, if every output is one or the other:
//
//	v′ = c + K·q + B·u − D·v − F·sign v − G·v²·sign v.
//
// An angle counts by its sine and cosine, in the place of q and c. A logged rate may lag behind its position,
// which adds the forces of the positions to q′. Dry friction hardly shows in a wide swing and decides a
// narrow one, so regression on wide ones passes it over.
func (s *search) tryMechanism(c candidate) {
	const degree = 3
	rows := c.states(at(s.table.Series, c))
	links, l := c.hidden, newLibrary(rows, 1, degree)
	if links == nil {
		links = loggedRates(rows)
	}
	if 2*len(links) != len(rows.Outputs) || l == nil || spansDecades(rows) {
		return
	}
	isPosition := func(variable int) bool {
		return slices.ContainsFunc(links, func(l link) bool { return l.position == variable })
	}
	isAngle := func(variable int) bool { return isPosition(variable) && rows.Outputs[variable].Period > 0 }
	var forces, springs []int
	for i, term := range l.terms {
		if len(term) == 0 {
			if !slices.ContainsFunc(links, func(l link) bool { return isAngle(l.position) }) {
				forces = append(forces, i)
			}
			continue
		}
		f := l.factors[term[0]]
		if l.has(i, sign) && len(term) != 2 || len(term) == 1 && (f.shape == sine || f.shape == plain && !isAngle(f.variable)) {
			if forces = append(forces, i); isPosition(f.variable) {
				springs = append(springs, i)
			}
		}
	}
	var summands []summand
	for _, link := range links {
		for _, term := range forces {
			summands = append(summands, summand{link.rate, term})
			if own := l.terms[term]; c.hidden == nil && (slices.Contains(springs, term) || len(own) == 1 && l.factors[own[0]].variable == link.rate && !l.has(term, sign)) {
				summands = append(summands, summand{link.position, term})
			}
		}
	}
	if c.sum = flowEquations(rows, l, weakSteps(rows)).regressed(l, summands); c.sum != nil && c.hidden != nil {
		c.sum = c.sum.linked(c.hidden)
	}
	if c.length, c.fixed = 4*shortWindow, true; c.sum != nil {
		s.try(c, quick)
		s.refine()
		// A sign is sharp only in short steps, so this sum is judged at the rows' own rate.
		s.polish()
	}
}
