package tape

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// These products are cut in ways that the random tapes are too small to need.
func TestLargeProductsMatchTheDefinition(t *testing.T) {
	for _, size := range [][3]int{{17, 401, 26}, {19, 259, 3}, {16, 20, 512}, {1, 300, 13}, {35, 67, 7}} {
		for flags := range 4 {
			m, k, n := size[0], size[1], size[2]
			attr := []int{flags & 1, flags >> 1}
			r := &randomTape{Rand: rand.New(rand.NewPCG(uint64(m), uint64(flags)))}
			a, b := r.operand([][]int{{m, k}, {k, m}}[attr[0]]...), r.operand([][]int{{k, n}, {n, k}}[attr[1]]...)
			product := r.add(MatMul, []int{m, n}, attr, a, b)
			r.Outputs = []int{r.add(Add, []int{m, n}, nil, product, r.operand([][]int{{m, n}, {1, n}, {m, 1}, {m, n}}[flags]...))}
			t.Run(fmt.Sprint(size, attr), r.check)
		}
	}
}
