package main

import "slices"

// mostAbreast is how many vectors an element-wise kernel works on at once, if the registers allow.
const mostAbreast = 4

// abreast is a machine that does each vector instruction for several vectors in turn. They share the cost of
// the loop, and do not wait for each other. Memory operands are consecutive vectors. All share the registers from loaded on, which hold constants.
type abreast struct {
	machine
	count int
	// own and shared list the registers in use, which gives them their places. The shared come first.
	own, shared []vec
}

// at returns the real register that is v for vector i.
func (m *abreast) at(v vec, i int) vec {
	list := &m.own
	if v >= loaded {
		list = &m.shared
	}
	if !slices.Contains(*list, v) {
		*list = append(*list, v)
	}
	if v >= loaded {
		return vec(slices.Index(m.shared, v))
	}
	return vec(len(m.shared) + i*len(m.own) + slices.Index(m.own, v))
}

// each writes an instruction for each vector, or once if its result d is shared.
func (m *abreast) each(d vec, write func(i int)) {
	for i := range m.count {
		if i == 0 || d < loaded {
			write(i)
		}
	}
}

func (m *abreast) ahead(at mem, i int) mem {
	at.offset += i * m.lanes() * floatBytes
	return at
}

func (m *abreast) load(d vec, at mem) {
	m.each(d, func(i int) { m.machine.load(m.at(d, i), m.ahead(at, i)) })
}

func (m *abreast) store(at mem, s vec) {
	m.each(s, func(i int) { m.machine.store(m.ahead(at, i), m.at(s, i)) })
}

func (m *abreast) storePart(at mem, s vec, n reg) { m.machine.storePart(at, m.at(s, 0), n) }

func (m *abreast) splat(d vec, at mem) {
	m.each(d, func(i int) { m.machine.splat(m.at(d, i), at) })
}

func (m *abreast) move(d, a vec) {
	m.each(d, func(i int) { m.machine.move(m.at(d, i), m.at(a, i)) })
}

func (m *abreast) unary(op operation, d, a vec) {
	m.each(d, func(i int) { m.machine.unary(op, m.at(d, i), m.at(a, i)) })
}

func (m *abreast) binary(op operation, d, a, b vec) {
	m.each(d, func(i int) { m.machine.binary(op, m.at(d, i), m.at(a, i), m.at(b, i)) })
}

func (m *abreast) shift(d, a vec, bits int) {
	m.each(d, func(i int) { m.machine.shift(m.at(d, i), m.at(a, i), bits) })
}

func (m *abreast) blend(mask, a, b vec) {
	m.each(mask, func(i int) { m.machine.blend(m.at(mask, i), m.at(a, i), m.at(b, i)) })
}

// goAbreast makes g write for as many vectors as a formula and its constants leave room for, and loads those
// constants as far as they fit. It returns the machine, whose count is 1 to begin with, and the most
// that this may be.
func (g *generator) goAbreast(formula func()) (m *abreast, most int) {
	m = &abreast{machine: g.machine, count: 1}
	g.machine, g.requested = m, nil
	text := g.text.String()
	formula()
	g.text.Reset()
	g.text.WriteString(text)

	most = min(max((g.vectors()-len(g.requested))/len(m.own), 1), mostAbreast)
	kept, spare := slices.Clone(g.requested), g.vectors()-most*len(m.own)
	if m.shared = nil; len(kept) > spare {
		kept, m.shared = kept[:spare-1], []vec{loaded}
	}
	for i, bits := range kept {
		g.word(firstResident+vec(i), bits)
	}
	g.resident = kept
	return m, most
}
