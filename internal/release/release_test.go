package release

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"v1.7.35-k3s1": "1.7.35", "5:24.0.7-1~debian": "24.0.7", "1.6.20~ds1": "1.6.20", "2.2": "2.2.0", "29": "29.0.0", "": "",
	} {
		number, err := Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, number.String())
	}
	for _, text := range []string{"latest", "1.x", "-1", "1.99999"} {
		_, err := Parse(text)
		assert.Error(t, err, text)
	}
	assert.Less(t, Of(1, 9, 99), Of(1, 10, 0))
}
