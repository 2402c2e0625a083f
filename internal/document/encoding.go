package document

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unicode/utf16"
)

// encoding is how a file stores its text.
type encoding struct {
	mark string
	// wide is the byte order of UTF-16, or nil for UTF-8.
	wide interface {
		binary.ByteOrder
		binary.AppendByteOrder
	}
}

var markedEncodings = []encoding{
	{mark: "\xef\xbb\xbf"},
	{mark: "\xff\xfe", wide: binary.LittleEndian},
	{mark: "\xfe\xff", wide: binary.BigEndian},
}

func decode(src []byte) (string, encoding, error) {
	var found encoding
	for _, e := range markedEncodings {
		if bytes.HasPrefix(src, []byte(e.mark)) {
			found = e
		}
	}
	body := src[len(found.mark):]
	if found.wide == nil {
		if looksWide(body) {
			return "", found, errors.New("the file looks like UTF-16 without a byte-order mark; save it as UTF-8")
		}
		return string(body), found, nil
	}
	units := make([]uint16, len(body)/2)
	for i := range units {
		units[i] = found.wide.Uint16(body[2*i:])
	}
	text := string(utf16.Decode(units))
	if !bytes.Equal(found.encode(text), src) {
		return "", found, errors.New("the file is not valid UTF-16, though its byte-order mark says so")
	}
	return text, found, nil
}

// looksWide reports whether text starts as ASCII does in UTF-16: one byte of two is zero.
func looksWide(text []byte) bool { return len(text) >= 2 && (text[0] == 0) != (text[1] == 0) }

func (e encoding) encode(text string) []byte {
	out := append(make([]byte, 0, len(e.mark)+len(text)), e.mark...)
	if e.wide == nil {
		return append(out, text...)
	}
	for _, unit := range utf16.Encode([]rune(text)) {
		out = e.wide.AppendUint16(out, unit)
	}
	return out
}
