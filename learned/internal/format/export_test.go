package format

import "bytes"

// Reseal rewrites a file with its metadata and the bytes of its tensors as edit leaves them, and
// with a checksum that matches, so that tests reach the checks behind the checksum.
func Reseal(file []byte, edit func(metadata map[string]string, tensors map[string][]byte)) ([]byte, error) {
	c, err := readContainer(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	contents := map[string][]byte{}
	for name, t := range c.tensors {
		contents[name] = t.data
	}
	edit(c.metadata, contents)
	for name, t := range c.tensors {
		if data, kept := contents[name]; !kept {
			delete(c.tensors, name)
		} else if len(data) != len(t.data) {
			c.tensors[name] = byteTensor(data)
		} else {
			c.tensors[name] = tensor{t.dtype, t.shape, data}
		}
	}
	var resealed bytes.Buffer
	err = c.write(&resealed)
	return resealed.Bytes(), err
}
