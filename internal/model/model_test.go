package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
)

type device struct {
	Name string `json:"name"`
}

type config struct {
	Debug   *bool    `json:"debug"`
	Level   uint8    `json:"level"`
	Devices []device `json:"devices"`
	Main    device   `json:"main"`
}

func TestUpdateChangesOnlyWhatTheCallbackDid(t *testing.T) {
	for _, c := range []struct {
		before, after string
		change        func(*config)
	}{
		{`{"level":0,"x":1}`, `{"level":0,"x":1,"debug":false}`, func(c *config) { c.Debug = ptr.To(false) }},
		{`{"LEVEL":1,"level":2}`, `{"LEVEL":3,"level":3}`, func(c *config) { c.Level = 3 }},
		{`{"main":{"name":"a","x":1}}`, `{"main":{"x":1}}`, func(c *config) { c.Main = device{} }},
		{
			`{"devices":[{"name":"a","x":1},{"name":"b","y":2}]}`, `{"devices":[{"name":"b","y":2},{"name":"a","x":1}]}`,
			func(c *config) { c.Devices[0], c.Devices[1] = c.Devices[1], c.Devices[0] },
		},
	} {
		got, err := model.Update(document.Guess("a.json", []byte(c.before)).Root(), func(v *config) error { c.change(v); return nil })
		require.NoError(t, err)
		assert.Equal(t, c.after, got.JSON())
	}
}

func TestCheckListsEveryFault(t *testing.T) {
	var causes []string
	for _, fault := range model.Check[config](document.Guess("a.json", []byte(`{"debgu":1,"level":256,"devices":[{"name":0}]}`)).Root()) {
		causes = append(causes, fault.Cause)
	}
	assert.Equal(t, []string{
		`unknown key debgu; did you mean "debug"?`,
		"level must be an integer in the range that the setting allows",
		"devices.0.name must be a string, not an integer",
	}, causes)
}
