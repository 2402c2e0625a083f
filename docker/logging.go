package docker

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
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
	"mode":                         oneOf("blocking", "non-blocking"),
	"max-buffer-size":              {every, isSize, size.want},
	"cache-disabled":               logSwitch,
	"awslogs-create-group":         logSwitch,
	"fluentd-async":                logSwitch,
	"fluentd-buffer-limit":         {every, isSize, size.want},
	"fluentd-max-retries":          {every, isCount, "a whole number"},
	"fluentd-request-ack":          logSwitch,
	"fluentd-retry-wait":           {every, isDuration, `a duration such as "5s"`},
	"fluentd-sub-second-precision": logSwitch,
	"gelf-address":                 {every, isGELFAddress, "tcp://HOST:PORT or udp://HOST:PORT"},
	"gelf-compression-level":       {every, matches(`-1|\d`), "a level from -1 to 9"},
	"gelf-compression-type":        oneOf("gzip", "zlib", "none"),
	"syslog-address":               {every, isSyslogAddress, "a tcp, tcp+tls, udp, unix or unixgram URL"},
	"syslog-facility":              {every, isSyslogFacility, "a facility such as daemon or local0"},
	"syslog-format":                oneOf("rfc3164", "rfc5424", "rfc5424micro"),
}

var (
	logSwitch        = rule{every, isBool, `"true" or "false"`}
	isGELFAddress    = matches(`(tcp|udp)://[^/]*:\d*(/.*)?`)
	isSyslogAddress  = matches(`(tcp|tcp\+tls|udp|unix|unixgram)://.*`)
	isSyslogFacility = matches(`kern|user|mail|daemon|auth|syslog|lpr|news|uucp|cron|authpriv|ftp|local[0-7]|1?\d|2[0-3]`)
)

// gelfTransports are the options that only one transport has.
var gelfTransports = map[string]string{
	"gelf-compression-level": "udp", "gelf-compression-type": "udp",
	"gelf-tcp-max-reconnect": "tcp", "gelf-tcp-reconnect-delay": "tcp",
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
	known, exit := logDrivers[driver], p.exit
	if p.value("log-driver") == nil {
		exit = p.exitUnlessFlagged
	}
	for _, opt := range opts.Children {
		if have := known[opt.Key]; known != nil && have != every {
			hint := suggest.Hint(opt.Key, maps.Keys(known))
			f := p.problem(codeBadValue, opt, "the log driver %s has no option %q%s", driver, opt.Key, hint)
			exit(^have, f.SeeAt(p.at(p.value("log-driver"))).Do("Correct or remove the option."))
		}
		rule, ruled := logValueRules[opt.Key]
		isRead := known[opt.Key] != 0 || logDrivers[""][opt.Key] != 0
		if ruled && isRead && opt.Str() != "" && !rule.valid(opt.Text) {
			p.badValue(rule.when, opt, rule.want, "log-opts", opt.Key)
		}
		transport, address := gelfTransports[opt.Key], opts.Get("gelf-address")
		if driver == "gelf" && !strings.HasPrefix(address.Str(), transport) {
			p.clash(every, opt, address, fmt.Sprintf("%q needs a %s address", opt.Key, transport), "Remove the option.")
		}
	}
	if buffer := opts.Get("max-buffer-size"); buffer != nil && opts.Get("mode").Str() != "non-blocking" {
		p.clash(every, buffer, opts.Get("mode"),
			`"max-buffer-size" needs the mode "non-blocking"`, "Set the mode, or remove the size.")
	}
	if needed := neededLogOptions[driver]; needed != "" && opts.Get(needed).Str() == "" {
		p.clash(every, opts, p.value("log-driver"),
			fmt.Sprintf("the log driver %s needs the option %q", driver, needed), "Add the option.")
	}
}
