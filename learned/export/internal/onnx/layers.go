package onnx

import (
	"slices"

	"github.com/doppel/doppel/learned/internal/tape"
)

func matMul(s step) string {
	operands := s.operands()
	if len(s.Shape) == 2 {
		return s.withBias(operands, func(operands []string) string {
			return s.nodeWith("Gemm", operands, intAttribute("transA", s.Attr[0]), intAttribute("transB", s.Attr[1]))
		})
	}
	for k, swapped := range s.Attr {
		if swapped == 1 {
			operands[k] = s.permute(operands[k], 0, 2, 1)
		}
	}
	return s.node("MatMul", operands...)
}

// conv moves the channels first and back again. ONNX Runtime cancels the moves between layers.
func conv(s step) string {
	operands := []string{s.permute(s.operand(0), 0, 3, 1, 2), s.permute(s.operand(1), 3, 2, 0, 1)}
	return s.withBias(operands, func(operands []string) string {
		y := s.nodeWith("Conv", operands, intsAttribute("strides", s.Attr[:2]...), intsAttribute("pads", s.Attr[2:]...))
		return s.permute(y, 0, 2, 3, 1)
	})
}

// withBias makes a layer. If all that reads the layer is an Add of one constant for each
// column, the layer gets those constants as a last operand and stands for the Add too.
func (s step) withBias(operands []string, layer func(operands []string) string) string {
	readers := s.readers[s.index]
	if len(readers) != 1 || readers[0] < 0 || s.tape.Ops[readers[0]].Kind != tape.Add {
		return layer(operands)
	}
	add := s.tape.Ops[readers[0]]
	bias := s.tape.Ops[add.In[1-slices.Index(add.In, s.index)]]
	columns := s.Shape[len(s.Shape)-1:]
	if len(bias.Data) != columns[0] || bias.Shape[len(bias.Shape)-1] != columns[0] {
		return layer(operands)
	}
	s.values[readers[0]] = layer(append(operands, s.floats(columns, bias.Data...)))
	return s.values[readers[0]]
}
