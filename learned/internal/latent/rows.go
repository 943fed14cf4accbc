package latent

// longRow is the length from which vector instructions repay their call.
const longRow = 8

// addRows adds Σ weights[k]·rows[k·stride:] to dst, in that order. It skips the weights that are 0. A long
// state's filter spends most of its time here.
func addRows(dst, weights, rows []float64, stride int) {
	if !hasVectors || len(dst) < longRow {
		for k, weight := range weights {
			if weight != 0 {
				addScaled(dst, weight, rows[k*stride:])
			}
		}
		return
	}
	// The vector code passes over the weights many times, so it is given only the band that has any.
	first, end := 0, len(weights)
	for first < end && weights[first] == 0 {
		first++
	}
	for first < end && weights[end-1] == 0 {
		end--
	}
	if first < end {
		addRowsVector(dst, weights[first:end], rows[first*stride:(end-1)*stride+len(dst)], stride)
	}
}

func addScaled(dst []float64, weight float64, src []float64) {
	for i, v := range src[:len(dst)] {
		dst[i] += weight * v
	}
}
