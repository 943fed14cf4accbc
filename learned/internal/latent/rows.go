package latent

// longRow is the length from which vector instructions repay their call.
const longRow = 8

// blockRows is how many rows of a product are summed together, so that they share what they read.
const blockRows = 4

// product is dst += a·b, for an a of rows × depth whose rows lie pitch apart. Those of dst and b have so many
// columns, and lie stride apart. A long state's filter spends most of its time in these.
type product struct {
	dst, a, b            []float64
	rows, depth, columns int
	pitch, stride        int
}

// add gives the bits of [addRows] on each row, as long as b is finite.
func (p product) add() {
	i := 0
	for ; hasVectors && p.columns >= longRow && i+blockRows <= p.rows; i += blockRows {
		first, end := p.depth, 0
		for row := i; row < i+blockRows; row++ {
			if from, to := band(p.a[row*p.pitch:][:p.depth]); from < to {
				first, end = min(first, from), max(end, to)
			}
		}
		if first < end {
			dst, b := p.dst[i*p.stride:(i+blockRows-1)*p.stride+p.columns], p.b[first*p.stride:(end-1)*p.stride+p.columns]
			addBlockVector(dst, p.a[i*p.pitch+first:], b, p.columns, end-first, p.pitch, p.stride)
		}
	}
	for ; i < p.rows; i++ {
		addRows(p.dst[i*p.stride:][:p.columns], p.a[i*p.pitch:][:p.depth], p.b, p.stride)
	}
}

// addRows adds Σ weights[k]·rows[k·stride:] to dst, in that order. It skips the weights that are 0.
func addRows(dst, weights, rows []float64, stride int) {
	if !hasVectors || len(dst) < longRow {
		for k, weight := range weights {
			if weight != 0 {
				addScaled(dst, weight, rows[k*stride:])
			}
		}
	} else if first, end := band(weights); first < end {
		addRowsVector(dst, weights[first:end], rows[first*stride:(end-1)*stride+len(dst)], stride)
	}
}

// band is the span outside which all weights are 0. The vector code passes over them many times, so it is given only that.
func band(weights []float64) (first, end int) {
	end = len(weights)
	for first < end && weights[first] == 0 {
		first++
	}
	for first < end && weights[end-1] == 0 {
		end--
	}
	return first, end
}

func addScaled(dst []float64, weight float64, src []float64) {
	for i, v := range src[:len(dst)] {
		dst[i] += weight * v
	}
}
