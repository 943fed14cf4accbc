package array

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Package parquet allocates whatever a file claims to need. These checks hold the claims against
// the file's size, each other and the limit first.

// checkParquetFooter passes over the footer, which fails if a list is longer than its bytes allow.
func checkParquetFooter(file io.ReaderAt, size int64) error {
	var end [8]byte // the footer's length and a mark
	if _, err := file.ReadAt(end[:], max(0, size-8)); err != nil || string(end[4:]) != "PAR1" {
		return errors.New("is not a whole Parquet file, or is encrypted: save it again")
	}
	length := int64(binary.LittleEndian.Uint32(end[:]))
	if length > size-8 {
		return errCut
	}
	footer, err := unpack(io.NewSectionReader(file, size-8-length, length), length, length)
	if err != nil {
		return err
	}
	var version struct {
		Version int32 `thrift:"1"`
	}
	_, err = decodeThrift(footer, &version)
	return err
}

// decodeThrift decodes the start of data, and returns how many bytes that took.
func decodeThrift[T any](data []byte, into *T) (int, error) {
	reader := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	if err := thrift.NewDecoder(reader).Decode(into); err != nil {
		return 0, Damaged(err)
	}
	return reader.BytesRead(), nil
}

func checkParquetPages(file io.ReaderAt, size int64, footer *format.FileMetaData, columns []*parquet.Column) error {
	var chunks []*format.ColumnMetaData
	var values, bytes float64
	for _, group := range footer.RowGroups {
		if len(group.Columns) != len(columns) {
			return errCut
		}
		for j := range group.Columns {
			c := &group.Columns[j].MetaData
			if c.NumValues < 0 || c.TotalUncompressedSize < 0 || c.TotalCompressedSize < 0 || c.TotalCompressedSize > size {
				return errCut
			}
			// The first chunk's codec is taken for the whole column.
			if c.Codec != footer.RowGroups[0].Columns[j].MetaData.Codec {
				return Damaged(errors.New("a column changes its compression"))
			}
			chunks, values, bytes = append(chunks, c), values+float64(c.NumValues), bytes+float64(c.TotalUncompressedSize)
		}
	}
	if max(8*values, bytes) > MaxBytes {
		return ErrTooLarge
	}
	for k, c := range chunks {
		start := c.DataPageOffset
		if c.DictionaryPageOffset != 0 {
			start = c.DictionaryPageOffset
		}
		pages, err := unpack(io.NewSectionReader(file, start, c.TotalCompressedSize), c.TotalCompressedSize, size)
		if err != nil {
			return err
		}
		if err := checkParquetChunk(pages, c, columns[k%len(columns)]); err != nil {
			return err
		}
	}
	return nil
}

func checkParquetChunk(pages []byte, c *format.ColumnMetaData, column *parquet.Column) error {
	values := c.NumValues
	for len(pages) > 0 {
		var h format.PageHeader
		n, err := decodeThrift(pages, &h)
		if err != nil {
			return err
		}
		values -= int64(h.DataPageHeader.V.NumValues) + int64(h.DataPageHeaderV2.V.NumValues)
		if values < 0 || h.CompressedPageSize < 0 || int(h.CompressedPageSize) > len(pages)-n ||
			int64(h.UncompressedPageSize) > c.TotalUncompressedSize || int64(h.DictionaryPageHeader.V.NumValues) > 8*int64(h.UncompressedPageSize) {
			return errCut
		}
		if !pageFits(&h, pages[n:][:h.CompressedPageSize], c.Codec, column) {
			return Damaged(errors.New("a page does not unpack as its header says"))
		}
		pages = pages[n+int(h.CompressedPageSize):]
	}
	if values != 0 {
		return errCut
	}
	return nil
}
