package numeric

import "slices"

// Products lists those of up to degree factors out of n, by the factors' rising indices. The empty
// product comes first, and then those of one factor, of two, and so on. It is nil if there are over most.
func Products(n, degree, most int) [][]int {
	products := [][]int{{}}
	for i := 0; i < len(products) && len(products[i]) < degree; i++ {
		product := products[i]
		for f := slices.Max(append([]int{0}, product...)); f < n; f++ {
			products = append(products, append(slices.Clip(product), f))
		}
		if len(products) > most {
			return nil
		}
	}
	return products
}
