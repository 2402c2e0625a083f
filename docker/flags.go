package docker

import (
	"encoding/csv"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// commandLine is dockerd's flags, read into the form that the file gives the same settings.
type commandLine struct {
	uses []flagUse
	// values have no Source. Their Entry counts, from 1, the use that each comes from.
	values *tree.Node
}

// flagUse is one occurrence of a flag.
type flagUse struct {
	option *option
	word   service.Word
	service.Use
	// text is the value.
	text string
}

// origin tells where a value of the file or of a flag stands.
func (c *commandLine) origin(n *tree.Node) runtimeconfig.Origin {
	if n == nil || n.Source != nil || n.Entry == 0 {
		return engine.OriginOf(n)
	}
	use := c.uses[n.Entry-1]
	return engine.OriginIn(runtimeconfig.FromFlag, use.option.flag, use.word)
}

// value returns what flags give an option, or nil.
func (c *commandLine) value(o *option) *tree.Node { return c.values.Get(o.path()...) }

type flagParser struct {
	commandLine
	rest   []service.Word
	word   service.Word
	faults *findingList
	// count is that of all arguments, and start the place of word among them.
	count, start int
}

// parseCommandLine reads arguments as dockerd's flag library does.
func parseCommandLine(args []service.Word, faults *findingList) commandLine {
	if len(args) == 0 {
		return commandLine{}
	}
	p := flagParser{rest: args, faults: faults, count: len(args)}
	p.commandLine = commandLine{make([]flagUse, 0, len(args)), tree.NewTable()}
	for flagsEnded := false; len(p.rest) > 0; {
		p.start = p.count - len(p.rest)
		p.word, p.rest = p.rest[0], p.rest[1:]
		text := p.word.Text
		switch {
		case flagsEnded || len(text) < 2 || text[0] != '-':
			shown := quote(text)
			// It may be the rest of a password that has a space and no quotes.
			if strings.Contains(text, "@") {
				shown = "this argument"
			}
			p.refuse(every, "Remove it. A boolean flag takes a value only as --flag=value.",
				"%s is neither a flag nor a flag's value", shown)
		case text == "--":
			flagsEnded = true
		case text[1] == '-':
			p.flag(strings.Cut(text, "="))
		default:
			p.shorthands(text[1:])
		}
	}
	for _, key := range [...]string{"help", "validate", "version"} {
		if n := p.values.Get(key); n.True() {
			p.word = p.uses[n.Entry-1].word
			p.refuse(every, "Remove the flag.", "with --%s, dockerd prints its answer and exits", key)
		}
	}
	return p.commandLine
}

func (p *flagParser) refuse(when releases, remedy, format string, args ...any) {
	p.faults.exit(when, engine.Problem(codeBadArgument, p.word.Position, format, args...).Do("%s", remedy))
}

// shorthands reads a run of letters, such as the "Dlinfo" of "-Dlinfo".
func (p *flagParser) shorthands(letters string) {
	for ; letters != ""; letters = letters[1:] {
		name, rest := "-"+letters[:1], letters[1:]
		fed := options.byFlag[name]
		if len(rest) > 1 && rest[0] == '=' {
			p.flag(name, rest[1:], true)
			return
		} else if fed == nil || fed[0].shape != boolean {
			p.flag(name, rest, rest != "")
			return
		}
		p.flag(name, "", false)
	}
}

func (p *flagParser) flag(name, value string, attached bool) {
	fed := options.byFlag[name]
	if fed == nil {
		hint := suggest.Hint(name, maps.Keys(options.byFlag))
		p.refuse(every, "Correct or remove the flag.", "dockerd has no flag %s%s", quote(name), hint)
		if !attached && len(p.rest) > 0 && !strings.HasPrefix(p.rest[0].Text, "-") {
			p.rest = p.rest[1:] // its value is no second fault
		}
		return
	}
	if have := options.flagged(name); have != every {
		p.refuse(^have, "Remove the flag.", "only %s has the flag %s", have, name)
	}
	switch {
	case attached:
	case fed[0].shape == boolean:
		value = "true"
	case len(p.rest) == 0:
		p.refuse(every, "Give it a value, or remove it.", "the flag %s has no value", name)
		return
	default:
		value, p.rest = p.rest[0].Text, p.rest[1:]
	}
	for _, o := range fed {
		n := flagValue(o, value)
		if n == nil {
			p.refuse(every, "Correct the value.", "dockerd cannot read %s as a value of %s", quote(value), name)
			return
		}
		p.store(o, n, value)
	}
}

// store adds to a list or a map, and replaces anything else.
func (p *flagParser) store(o *option, n *tree.Node, text string) {
	p.uses = append(p.uses, flagUse{o, p.word, service.Use{From: p.start, To: p.count - len(p.rest)}, text})
	stamp(n, len(p.uses))
	if o.key == "runtimes" && p.values.Get(o.key, n.Children[0].Key) != nil {
		p.refuse(every, "Remove one of the two.", "--add-runtime defines %q twice", n.Children[0].Key)
	}
	n.Key = o.key
	if o.within != "" {
		n = &tree.Node{Key: o.within, Kind: tree.Table, Children: []*tree.Node{n}, Entry: n.Entry}
	}
	accumulate(p.values, n)
}

// stamp records in a value, and in all its parts, which use of a flag it comes from.
func stamp(n *tree.Node, use int) {
	n.Entry = int32(use)
	for _, child := range n.Children {
		stamp(child, use)
	}
}

func accumulate(table, n *tree.Node) {
	earlier := table.Get(n.Key)
	switch {
	case earlier == nil:
		table.Append(n)
	case n.Kind == tree.Array:
		earlier.Children = append(earlier.Children, n.Children...)
	case n.Kind == tree.Table:
		for _, member := range n.Children {
			accumulate(earlier, member)
		}
	default:
		n.Shadowed = earlier
		table.Children[table.Find(n.Key)] = n
	}
}

// flagValue returns what a flag's text would be in the file, or nil if dockerd cannot read it.
func flagValue(o *option, value string) *tree.Node {
	switch o.shape.each {
	case runtimeEntry:
		name, binary, _ := strings.Cut(value, "=")
		name, binary = strings.TrimSpace(name), strings.TrimSpace(binary)
		if name == "" || binary == "" {
			return nil
		}
		return tableOf(strings.ToLower(name), tableOf("path", tree.NewString(binary)))
	case ulimit:
		return ulimitValue(value)
	case addressPool:
		value = strings.ToLower(value)
	case textMap:
		if strings.Count(value, "=") < 2 {
			return nil
		}
	}
	return shapedValue(o.shape, value)
}

func shapedValue(s *shape, value string) *tree.Node {
	switch {
	case s.kind == tree.Bool:
		if b, err := strconv.ParseBool(value); err == nil {
			return tree.NewBool(b)
		}
	case s.kind == tree.Int:
		if i, err := strconv.ParseInt(value, 0, 64); err == nil {
			return tree.NewInt(i)
		}
	case s.kind == tree.String:
		if s.valid == nil || (value != "" && s.valid(value)) {
			return tree.NewString(value)
		}
	case s.kind == tree.Array:
		if item := shapedValue(s.each, value); item != nil {
			return tree.NewArray(item)
		}
	case s.each != nil:
		return pairValue(s, value)
	default:
		return objectValue(s, value)
	}
	return nil
}

// pairValue reads "key=value" as a map or an object of one member. A boolean's value may be left out.
func pairValue(table *shape, pair string) *tree.Node {
	key, value, complete := strings.Cut(pair, "=")
	s := table.each
	if member := table.member(key); member != nil {
		s = member.shape
	}
	if s == nil {
		return nil
	}
	if !complete && s == boolean {
		value = "true"
	}
	return tableOf(key, shapedValue(s, value))
}

// objectValue reads "key=value,key=value".
func objectValue(s *shape, value string) *tree.Node {
	pairs, err := csv.NewReader(strings.NewReader(value)).Read()
	if err != nil {
		return nil
	}
	object := tree.NewTable()
	for _, pair := range pairs {
		n := pairValue(s, pair)
		if n == nil {
			return nil
		}
		accumulate(object, n.Children[0])
	}
	return object
}

var ulimitNames = strings.Fields(`core cpu data fsize locks memlock msgqueue nice nofile nproc rss rtprio rttime
	sigpending stack`)

// ulimitValue reads "name=soft:hard" or "name=both".
func ulimitValue(value string) *tree.Node {
	name, limits, _ := strings.Cut(value, "=")
	softText, hardText, both := strings.Cut(limits, ":")
	if !both {
		hardText = softText
	}
	soft, softErr := strconv.ParseInt(softText, 10, 64)
	hard, hardErr := strconv.ParseInt(hardText, 10, 64)
	const unlimited = -1
	softExceedsHard := hard != unlimited && (soft == unlimited || soft > hard)
	if softErr != nil || hardErr != nil || softExceedsHard || !slices.Contains(ulimitNames, name) {
		return nil
	}
	return tableOf(name, tree.NewTable(
		tree.NewString(name).Named("Name"), tree.NewInt(hard).Named("Hard"), tree.NewInt(soft).Named("Soft")))
}

// tableOf returns a table of one new value, or nil if there is none.
func tableOf(key string, value *tree.Node) *tree.Node {
	if value == nil {
		return nil
	}
	value.Key = key
	return &tree.Node{Kind: tree.Table, Children: []*tree.Node{value}}
}
