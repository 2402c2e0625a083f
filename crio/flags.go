package crio

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// options maps each flag's name to its key, whose id is "" if it sets none.
var options = func() map[string]*key {
	all := map[string]*key{}
	for _, k := range allKeys {
		name, irregular := flagNames[k.id]
		if !irregular {
			name = strings.ReplaceAll(k.name(), "_", "-")
		}
		if name != "" && k.valueType != nil && !k.isNamed() {
			all[name] = k
		}
	}
	for valueType, names := range otherFlags {
		for name := range strings.FieldsSeq(names) {
			all[name] = &key{valueType: valueType}
		}
	}
	return all
}()

func variableOf(flag string) string {
	if name, irregular := variableNames[flag]; irregular || strings.HasPrefix(options[flag].id, "nri.") {
		return name
	}
	return "CONTAINER_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// flags are the options that the command line and the environment give.
type flags struct {
	given map[string]flag
	// shadowed are the variables that lose to a flag.
	shadowed map[string]flag
	// fault is why parsing stopped, and faultAt where.
	fault   string
	faultAt tree.Position
}

type flag struct {
	origin runtimeconfig.Origin
	values []string
	// uses is empty for a variable.
	uses []service.Use
}

// parseFlags follows Go's flag package, with a flag in place of its variable.
func parseFlags(command *service.Command) flags {
	f := flags{given: map[string]flag{}, shadowed: map[string]flag{}}
	for args := command.Args; len(args) > 0 && f.fault == ""; {
		f.faultAt = args[0].Position
		args, f.fault = f.take(args, len(command.Args)-len(args))
	}
	for name := range options {
		variable := variableOf(name)
		word, isSet := command.Env[variable]
		if !isSet || variable == "" {
			continue
		}
		into := f.given
		if _, flagged := f.given[name]; flagged {
			into = f.shadowed
		}
		into[name] = flag{engine.OriginIn(runtimeconfig.FromEnvironment, variable, word), []string{word.Text}, nil}
	}
	return f
}

// take reads the flag that args start with, at a place of the command, and returns the arguments after it.
func (f flags) take(args []service.Word, place int) (_ []service.Word, fault string) {
	word, rest := args[0], args[1:]
	spelling, value, attached := strings.Cut(word.Text, "=")
	name := strings.TrimPrefix(strings.TrimPrefix(spelling, "-"), "-")
	typed := "--" + name
	if long, ok := shortFlags[name]; ok {
		name, typed = long, "-"+name
	}
	option, earlier := options[name], f.given[name].origin.Name
	switch {
	case word.Text == "--" && len(rest) == 0:
		return nil, ""
	case name == "" || !strings.HasPrefix(spelling, "-"):
		return nil, "an argument is not a flag"
	case option == nil:
		return nil, fmt.Sprintf("there is no flag %s%s", spelling, suggest.Hint(name, maps.Keys(options)))
	case earlier != "" && earlier != typed:
		return nil, fmt.Sprintf("%s and %s are two forms of one flag", earlier, typed)
	case attached:
	case option.valueType.Kind() == reflect.Bool:
		value = "true"
	case len(rest) == 0:
		return nil, fmt.Sprintf("the flag %s needs a value", spelling)
	default:
		value, rest = rest[0].Text, rest[1:]
	}
	given := f.given[name]
	given.origin = engine.OriginIn(runtimeconfig.FromFlag, typed, word)
	given.values = append(given.values, value)
	given.uses = append(given.uses, service.Use{From: place, To: place + len(args) - len(rest)})
	f.given[name] = given
	return rest, ""
}

func (f flags) text(name, otherwise string) string {
	if values := f.given[name].values; len(values) > 0 {
		return values[len(values)-1]
	}
	return otherwise
}

// items reads the values as one list.
func (f flag) items() []string {
	items := strings.Split(strings.Join(f.values, ","), ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

// value returns nil for an empty variable that counts as unset.
func (f flag) value(t reflect.Type) (_ *tree.Node, ok bool) {
	last := f.values[len(f.values)-1]
	blank := last == "" && f.origin.Kind == runtimeconfig.FromEnvironment
	switch {
	case t.Kind() == reflect.Slice:
		return tree.NewStrings(f.items()), true
	case t.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(last)
		return tree.NewBool(b), err == nil || blank
	case t == reflect.TypeFor[string]():
		return tree.NewString(last), true
	case blank:
		return nil, true
	case t.Kind() == reflect.Int64:
		i, err := strconv.ParseInt(last, 0, 64)
		return tree.NewInt(i), err == nil
	}
	_, err := time.ParseDuration(last)
	return tree.NewString(last), err == nil
}

// applyFlags lays the environment and the flags over the files.
func (p *prediction) applyFlags() {
	fault, at := p.flags.fault, p.flags.faultAt
	switch {
	case fault == "":
	case p.Release.Series() > newest:
		p.warn(engine.Problem(codeUnknownFlags, at, "%s, as far as is known, so the later flags are not read", fault).
			Do("Correct the command line, or update this library."))
	default:
		p.fail(codeInvalidFlag, at, "Correct the command line.", "%s", fault)
	}
	for _, layer := range []map[string]flag{p.flags.shadowed, p.flags.given} {
		for _, name := range slices.Sorted(maps.Keys(layer)) {
			p.applyFlag(name, layer[name])
		}
	}
}

func (p *prediction) applyFlag(name string, f flag) {
	k := options[name]
	value, ok := f.value(k.valueType)
	at := tree.Position(f.origin.Position)
	switch {
	case !k.existsIn(p.release):
		if f.origin.Kind == runtimeconfig.FromFlag {
			p.fail(codeInvalidFlag, at, "Remove the flag.", "this release has no flag %s", f.origin.Name)
		}
	case !ok:
		p.fail(codeInvalidFlag, at, "Correct the value.", "%s must be %s", f.origin.Name, describeType(k.valueType))
	case name == "runtimes" && f.origin == p.flags.given[name].origin:
		for _, spec := range value.Strings() {
			p.applyHandlerFlag(spec, f.origin)
		}
	case k.id != "" && value != nil:
		p.assign(&entry{path: strings.Split(k.id, "."), value: value, written: value, origin: f.origin})
	}
}

// applyHandlerFlag reads one item of --runtimes.
func (p *prediction) applyHandlerFlag(spec string, origin runtimeconfig.Origin) {
	keys := []string{keyPath, keyRoot, keyType, keyPrivileged, keyConfigPath, keyMinMemory}
	fields := strings.Split(spec, ":")
	if len(fields) < 3 || len(fields) > 1+len(keys) {
		p.fail(codeInvalidFlag, tree.Position(origin.Position), "Correct the value.",
			"%s must have the form name:path:root[:type...]", origin.Name)
		return
	}
	handler := tree.NewTable()
	for i, text := range fields[1:] {
		if keys[i] == keyPrivileged {
			handler.Append(tree.NewBool(text == "true").Named(keys[i]))
		} else if text != "" {
			handler.Append(tree.NewString(text).Named(keys[i]))
		}
	}
	p.assign(&entry{path: handlerPath(fields[0]), value: handler, written: handler, origin: origin})
}
