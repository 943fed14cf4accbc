package array

import (
	"encoding/base64"
	"encoding/binary"
)

// arrowDurations finds the unit of each column that is a duration. Parquet has no such type, so
// pandas, Polars and Arrow store a bare count, and the unit in an Arrow schema beside it. Without
// that, nanoseconds would be read as seconds. It panics if the schema is damaged.
func arrowDurations(encoded string) map[string]string {
	const (
		prefix = 8 // a mark and a length
		// The slots that are needed of the tables Message, Schema, Field and Duration.
		messageSchema                    = 2
		schemaFields                     = 1
		fieldName, fieldKind, fieldType  = 0, 2, 3
		durationUnit                     = 0
		durationKind, defaultMillisecond = 18, 1
	)
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) < prefix || binary.LittleEndian.Uint32(data) != 1<<32-1 {
		return nil
	}
	b, units := flatBuffer(data[prefix:]), map[string]string{}
	fields := b.child(b.child(b.follow(0), messageSchema), schemaFields)
	for k := range b.word(fields) {
		field := b.follow(fields + 4 + 4*k)
		if kind := b.slot(field, fieldKind); kind == 0 || b[kind] != durationKind {
			continue
		}
		name, unit := b.child(field, fieldName), defaultMillisecond
		if at := b.slot(b.child(field, fieldType), durationUnit); at != 0 {
			unit = int(b[at])
		}
		units[string(b[name+4:][:b.word(name)])] = []string{"s", "ms", "us", "ns"}[unit]
	}
	return units
}

// flatBuffer is in the format of FlatBuffers, in which tables point at each other by offsets.
type flatBuffer []byte

func (b flatBuffer) word(at int) int   { return int(int32(binary.LittleEndian.Uint32(b[at:]))) }
func (b flatBuffer) follow(at int) int { return at + b.word(at) }

// slot is where a table has its value number k, or 0 if that is left at its default.
func (b flatBuffer) slot(table, k int) int {
	offsets := b[table-b.word(table):]
	if at := 4 + 2*k; at < int(binary.LittleEndian.Uint16(offsets)) {
		if offset := binary.LittleEndian.Uint16(offsets[at:]); offset != 0 {
			return table + int(offset)
		}
	}
	return 0
}

func (b flatBuffer) child(table, k int) int { return b.follow(b.slot(table, k)) }
