package array

import (
	"encoding/binary"
	"math/bits"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// pageFits reports whether the lengths and counts within a page agree with its header. Most
// files have no checksums, and one wrong byte could otherwise ask for all the memory there is.
func pageFits(h *format.PageHeader, page []byte, codec format.CompressionCodec, column *parquet.Column) bool {
	var (
		size      = int(h.UncompressedPageSize)
		maxLevels = []int{column.MaxRepetitionLevel(), column.MaxDefinitionLevel()}
		v1, v2    = h.DataPageHeader.V, h.DataPageHeaderV2.V
	)
	if h.Type == format.DataPageV2 {
		// The levels come first, and are not compressed.
		for k, n := range []int{int(v2.RepetitionLevelsByteLength), int(v2.DefinitionLevelsByteLength)} {
			if n < 0 || n > len(page) || maxLevels[k] > 0 && !runsFit(page[:n], bits.Len(uint(maxLevels[k])), v2.NumValues) {
				return false
			}
			page, size = page[n:], size-n
		}
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			codec = format.Uncompressed
		}
	}
	page, ok := decompress(page, size, codec)
	switch {
	case !ok || h.Type == format.DictionaryPage:
		return ok
	case h.Type == format.DataPageV2:
		return valuesFit(page, v2.Encoding, v2.NumValues)
	}
	for _, maxLevel := range maxLevels {
		if maxLevel == 0 {
			continue
		}
		var levels []byte
		if levels, page, ok = cutCounted(page); !ok || !runsFit(levels, bits.Len(uint(maxLevel)), v1.NumValues) {
			return false
		}
	}
	return valuesFit(page, v1.Encoding, v1.NumValues)
}

// decompress fails unless a page unpacks to size bytes.
func decompress(page []byte, size int, codec format.CompressionCodec) (_ []byte, ok bool) {
	var frame zstd.Header
	switch claimed, _ := binary.Uvarint(page); {
	case size < 0, codec == format.Snappy && claimed != uint64(size):
		return nil, false
	case codec == format.Uncompressed || len(page) == 0:
		return page, len(page) == size
	case codec == format.Zstd && (frame.Decode(page) != nil || frame.FrameContentSize > uint64(size)):
		return nil, false
	case codec == format.Lz4Raw:
		// Package parquet takes any fault for a lack of room, and doubles that without end.
		data := make([]byte, size)
		n, err := lz4.UncompressBlock(page, data)
		return data, err == nil && n == size
	}
	data, err := parquet.LookupCompressionCodec(codec).Decode(make([]byte, size), page)
	return data, err == nil && len(data) == size
}

// cutCounted splits off a part that follows its length.
func cutCounted(data []byte) (part, rest []byte, ok bool) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, false
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], true
}

func valuesFit(data []byte, encoding format.Encoding, values int32) bool {
	if len(data) == 0 {
		return true
	}
	switch encoding {
	//lint:ignore SA1019 Files in the old encoding are still about.
	case format.RLEDictionary, format.PlainDictionary:
		return runsFit(data[1:], int(data[0]), values)
	case format.RLE:
		runs, _, ok := cutCounted(data)
		return ok && runsFit(runs, 1, values)
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray, format.DeltaByteArray:
		// The count follows the size of a block and the number of its parts.
		var count uint64
		for range 3 {
			var n int
			if count, n = binary.Uvarint(data); n <= 0 {
				return false
			}
			data = data[n:]
		}
		return count <= uint64(values)
	}
	return true
}

// runsFit checks runs of numbers of width bits. Each starts with a count, whose lowest bit says
// whether that many groups of eight follow, or one number to be repeated that often.
func runsFit(runs []byte, width int, values int32) bool {
	const padding = 4096 // Writers fill up the last run.
	for left := uint64(max(values, 0)) + padding; len(runs) > 0; {
		head, n := binary.Uvarint(runs)
		count := head >> 1
		if n <= 0 || count > left {
			return false
		}
		if head&1 == 1 {
			n, count = n+int(count)*width, 8*count
		} else if count > 0 {
			n += (width + 7) / 8
		}
		if count > left {
			return false
		}
		runs, left = runs[min(n, len(runs)):], left-count
	}
	return true
}
