package cdi_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
)

func TestUpdateCanAssignIntoEveryMap(t *testing.T) {
	text := specText("0.6.0", "a", "b")
	doc, err := cdi.Parse("gpu.yaml", []byte(text))
	require.NoError(t, err)

	untouched, err := cdi.Update(doc, func(*cdi.Spec) error { return nil })
	require.NoError(t, err)
	assert.Equal(t, text, string(untouched.Bytes()), "a map that stays empty is not written")

	doc, err = cdi.Update(doc, func(spec *cdi.Spec) error {
		spec.Annotations["of"] = "spec"
		spec.Devices[1].Annotations["of"] = "device"
		return nil
	})
	require.NoError(t, err)
	spec, err := cdi.Decode(doc)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"of": "spec"}, spec.Annotations)
	assert.Nil(t, spec.Devices[0].Annotations)
	assert.Equal(t, map[string]string{"of": "device"}, spec.Devices[1].Annotations)
}
