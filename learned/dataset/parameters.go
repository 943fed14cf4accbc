package dataset

import (
	"cmp"
	"slices"
)

// SplitInputs divides inputs into those that drive the system and the parameters that follow them.
func SplitInputs(inputs []Column) (drivers, parameters []Column) {
	n := len(inputs)
	for n > 0 && inputs[n-1].Parameter {
		n--
	}
	return inputs[:n:n], inputs[n:]
}

// Keeping is s without the parameters that are not among inputs, such as a model's.
func (s Set) Keeping(inputs []Column) Set {
	var places []int
	var columns []Column
	for k, c := range s.Inputs {
		if !c.Parameter || slices.ContainsFunc(inputs, func(kept Column) bool { return kept.Name == c.Name }) {
			places, columns = append(places, k), append(columns, c)
		}
	}
	if len(columns) == len(s.Inputs) {
		return s
	}
	s.Inputs, s.Runs = columns, slices.Clone(s.Runs)
	for i, run := range s.Runs {
		kept := Table{len(places), make([]float64, 0, run.Len()*len(places))}
		for row := range run.Inputs.Len() {
			for _, k := range places {
				kept.Values = append(kept.Values, run.Inputs.Row(row)[k])
			}
		}
		s.Runs[i].Inputs = kept
	}
	return s
}

// Keeping is [Set.Keeping] for both parts. A split that [HoldOut] made is made again, as it would
// have been had the other parameters never been there.
func (s Split) Keeping(inputs []Column) Split {
	kept := Split{s.Train.Keeping(inputs), s.Validation.Keeping(inputs)}
	if len(kept.Train.Inputs) < len(s.Train.Inputs) && len(s.Train.Runs) > 0 && s.Train.Runs[0].place != 0 {
		return HoldOut(kept.Whole())
	}
	return kept
}

// member is some runs with the same parameters, which are held out together.
type member struct {
	values        []float64
	runs          []int
	rows, longest int
}

// membersOf lists the members in the order of their values. With alone, each run is one. A run
// with an outage is in none, since it could not score a model.
func membersOf(s Set, alone bool) []member {
	drivers, _ := SplitInputs(s.Inputs)
	var each, members []member
	for _, i := range withoutOutages(s, Range(0, len(s.Runs))) {
		if run := s.Runs[i]; run.Inputs.Len() > 0 && run.Inputs.Columns == len(s.Inputs) {
			each = append(each, member{run.Inputs.Row(0)[len(drivers):], []int{i}, run.Len(), run.Len()})
		}
	}
	slices.SortStableFunc(each, func(a, b member) int { return slices.Compare(a.values, b.values) })
	for _, m := range each {
		if n := len(members); alone || n == 0 || !slices.Equal(members[n-1].values, m.values) {
			members = append(members, m)
		} else {
			last := &members[n-1]
			last.runs, last.rows, last.longest = append(last.runs, m.runs...), last.rows+m.rows, max(last.longest, m.longest)
		}
	}
	return members
}

// sharesOfFamily holds out a seventh of the members, evenly spaced among those that lie deepest
// inside the others. Where a parameter has just two values, it holds out runs that repeat one.
// It is nil if s has no parameters, or no run can be spared.
func sharesOfFamily(s Set) []share {
	if _, parameters := SplitInputs(s.Inputs); len(parameters) == 0 {
		return nil
	}
	for _, alone := range []bool{false, true} {
		members := membersOf(s, alone)
		if inner := innermost(members); len(inner) > 0 {
			shares := make([]share, len(s.Runs))
			count := min(max(1, (len(members)+heldOutEvery/2)/heldOutEvery), (len(inner)+1)/2)
			for k := range count {
				for _, i := range inner[(2*k+1)*len(inner)/(2*count)].runs {
					shares[i] = allRows
				}
			}
			return shares
		}
	}
	return nil
}

// innermost is the members of a fair size that are deepest inside the rest. Each parameter adds 2 to
// a member's depth where others lie on both sides of it, and 1 where another shares its end of the range.
func innermost(members []member) (inner []member) {
	if len(members) == 0 {
		return nil
	}
	depths, rows := make([]int, len(members)), 0
	for k := range members[0].values {
		by := func(a, b member) int { return cmp.Compare(a.values[k], b.values[k]) }
		low, high, counts := slices.MinFunc(members, by).values[k], slices.MaxFunc(members, by).values[k], map[float64]int{}
		for _, m := range members {
			counts[m.values[k]]++
		}
		for i, m := range members {
			if v := m.values[k]; low < v && v < high {
				depths[i] += 2
			} else if low < high && counts[v] > 1 {
				depths[i]++
			}
		}
	}
	for _, m := range members {
		rows += m.rows
	}
	deepest := 1
	for i, m := range members {
		if m.longest < shortestPiece || 4*len(members)*m.rows < rows || 2*m.rows > rows || depths[i] < deepest {
			continue
		}
		if depths[i] > deepest {
			deepest, inner = depths[i], nil
		}
		inner = append(inner, m)
	}
	return inner
}
