package docker

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// logOptionGroup names, with spaces between them, options that the same releases have.
type logOptionGroup struct {
	when  releases
	names string
}

// logDrivers has the releases that know each option of each built-in driver.
var logDrivers = func() map[string]map[string]releases {
	drivers := map[string]map[string]releases{}
	for driver, groups := range logOptions {
		drivers[driver] = map[string]releases{}
		for _, group := range append(groups, logOptions[""]...) {
			for name := range strings.FieldsSeq(group.names) {
				drivers[driver][name] = group.when & every
			}
		}
	}
	return drivers
}()

// logValueRules are checked when dockerd starts. Other values fail only a container.
var logValueRules = map[string]rule{
	"mode":            {every, orEmpty(oneOf(every, "blocking", "non-blocking").valid), "blocking or non-blocking"},
	"max-buffer-size": {every, isSize, size.want},
	"cache-disabled":  {every, orEmpty(isBool), `"true" or "false"`},
	"gelf-address":    {every, isEndpoint("tcp", "udp"), "a tcp or udp URL"},
	"syslog-address":  {every, orEmpty(isEndpoint("tcp", "tcp+tls", "udp", "unix", "unixgram")), "a tcp, tcp+tls, udp, unix or unixgram URL"},
	"syslog-format":   {every, orEmpty(oneOf(every, "rfc3164", "rfc5424", "rfc5424micro").valid), "rfc3164, rfc5424 or rfc5424micro"},
}

// neededLogOptions are what a driver cannot do without.
var neededLogOptions = map[string]string{"awslogs": "awslogs-group", "gelf": "gelf-address"}

func (p *prediction) logDriver() string { return cmp.Or(p.value("log-driver").Str(), "json-file") }

// checkLogging follows dockerd, which looks at the log driver only if it has options.
func (p *prediction) checkLogging() {
	driver, opts := p.logDriver(), p.value("log-opts")
	if len(opts.Members()) == 0 || driver == "none" {
		return
	}
	known := logDrivers[driver]
	for _, opt := range opts.Children {
		if have := known[opt.Key]; known != nil && have != every {
			p.exit(^have, note{
				code: codeBadValue, at: opt, related: []*tree.Node{p.value("log-driver")},
				message: fmt.Sprintf("the log driver %s has no option %q%s", driver, opt.Key, suggest.Hint(opt.Key, maps.Keys(known))),
				remedy:  "Correct or remove the option.",
			})
		}
		rule, ruled := logValueRules[opt.Key]
		if ruled && opt.Is(tree.String) && (known[opt.Key] != 0 || logDrivers[""][opt.Key] != 0) && !rule.valid(opt.Text) {
			p.badValue(rule.when, opt, rule.want, "log-opts", opt.Key)
		}
	}
	if buffer := opts.Get("max-buffer-size"); buffer != nil && opts.Get("mode").Str() != "non-blocking" {
		p.clash(every, buffer, opts.Get("mode"), `"max-buffer-size" needs the mode "non-blocking"`, "Set the mode, or remove the size.")
	}
	if needed := neededLogOptions[driver]; needed != "" && opts.Get(needed).Str() == "" {
		p.clash(every, opts, p.value("log-driver"), fmt.Sprintf("the log driver %s needs the option %q", driver, needed), "Add the option.")
	}
}
