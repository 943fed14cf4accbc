package onnx

import "google.golang.org/protobuf/encoding/protowire"

// message is an encoded protocol buffer. Its methods append a field.
type message []byte

func (m message) int(field protowire.Number, v int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) ints(field protowire.Number, values []int) message {
	for _, v := range values {
		m = m.int(field, v)
	}
	return m
}

func (m message) bytes(field protowire.Number, b []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), b)
}

func (m message) string(field protowire.Number, s string) message { return m.bytes(field, []byte(s)) }

// The fields of the messages in onnx.proto.
const (
	modelIRVersion = 1
	modelProducer  = 2
	modelGraph     = 7
	modelOpset     = 8
	modelMetadata  = 14

	opsetVersion = 2

	entryKey   = 1
	entryValue = 2

	graphNode        = 1
	graphName        = 2
	graphInitializer = 5
	graphInput       = 11
	graphOutput      = 12

	nodeInput     = 1
	nodeOutput    = 2
	nodeOpType    = 4
	nodeAttribute = 5

	attributeName  = 1
	attributeInt   = 3
	attributeGraph = 6
	attributeInts  = 8
	attributeType  = 20

	tensorDims     = 1
	tensorDataType = 2
	tensorName     = 8
	tensorRawData  = 9

	valueName       = 1
	valueType       = 2
	typeTensor      = 1
	typeElementType = 1
	typeShape       = 2
	shapeDim        = 1
	dimValue        = 1
	dimParam        = 2
)

// The values of the enumerations in onnx.proto.
const (
	dataFloat = 1
	dataInt64 = 7
	dataBool  = 9

	typeInt   = 2
	typeGraph = 5
	typeInts  = 7
)

func intAttribute(name string, v int) message {
	return message{}.string(attributeName, name).int(attributeInt, v).int(attributeType, typeInt)
}

func intsAttribute(name string, values ...int) message {
	return message{}.string(attributeName, name).ints(attributeInts, values).int(attributeType, typeInts)
}
