package service

// fields expands raw words, and splits what unquoted variables hold. With X="1 2",
// the word a$X"b c" becomes the fields "a1" and "2b c".
func (s *shell) fields(words []text) []text {
	var list fieldList
	for _, word := range words {
		s.expand(word, false, list.add)
		list.open = false
	}
	return list.fields
}

// fieldList joins the parts of expanded words into fields.
type fieldList struct {
	fields []text
	// open is set while the next part continues the last field.
	open bool
}

// add takes a part of a word. One that splits ends a field at each blank.
func (l *fieldList) add(part text, splits bool) {
	if !splits {
		l.extend(part)
		return
	}
	for len(part) > 0 {
		field, rest := part.until(" \t\n")
		if len(field) > 0 {
			l.extend(field)
		}
		if len(rest) > 0 {
			l.open = false
		}
		part = rest.drop(1)
	}
}

// extend adds to the open field, or opens one. Even an empty part does, as "" is a field.
func (l *fieldList) extend(part text) {
	if !l.open {
		l.fields = append(l.fields, nil)
		l.open = true
	}
	last := len(l.fields) - 1
	l.fields[last] = append(l.fields[last], part...)
}

// value expands a raw word without splitting it.
func (s *shell) value(word text) (value text) {
	s.expand(word, false, func(part text, _ bool) { value = append(value, part...) })
	return value
}

// expand removes quotes and replaces variables, part by part.
func (s *shell) expand(t text, quoted bool, emit func(part text, splits bool)) {
	for len(t) > 0 && s.budget >= 0 {
		length := 1
		// enclosed returns what lies between an opener of so many bytes and closer, and consumes it all.
		enclosed := func(opener int, closer string) text {
			inner := t[opener:][:wordLength(t[opener:], closer, 0)]
			length = opener + len(inner) + 1
			return inner
		}
		switch {
		case t.hasPrefix("\\\n"):
			length = 2
		case startsWithEscape(t, quoted):
			length = 2
			emit(t[1:2], false)
		case t.hasPrefix("'") && !quoted:
			emit(enclosed(1, "'"), false)
		case t.hasPrefix(`"`):
			emit(nil, false) // Even "" is a field.
			s.expand(enclosed(1, `"`), true, emit)
		case t.hasPrefix("`"):
			enclosed(1, "`")
			emit(t[0].asUnknown(), false)
		case t.hasPrefix("$("):
			enclosed(2, ")")
			emit(t[0].asUnknown(), false)
		case t.hasPrefix("${"):
			emit(s.parameter(t[0], enclosed(2, "}")), !quoted)
		case t.hasPrefix("$") && !t[1:].startsIn(whitespace) && len(t) > 1:
			name, _ := t[1:].name()
			length += max(len(name), 1)
			emit(s.parameter(t[0], t[1:length]), !quoted)
		default:
			emit(t[:1], false)
		}
		t = t.drop(length)
	}
}

// startsWithEscape reports whether t starts with a backslash that escapes the next
// byte. Within double quotes it escapes only a few.
func startsWithEscape(t text, quoted bool) bool {
	if !t.hasPrefix(`\`) || len(t) == 1 {
		return false
	}
	return !quoted || t[1].in("\"\\`$")
}

// parameter expands what is inside ${...}: NAME, NAME-default, NAME=default or
// NAME+alternative. With a colon before the operator, an empty variable counts as
// unset. Any other form is unknown.
func (s *shell) parameter(dollar char, t text) text {
	name, rest := t.name()
	value, set := s.variables[name]
	if rest.hasPrefix(":") {
		rest = rest[1:]
		set = len(value) > 0
	}
	s.budget -= len(value)
	s.nesting++
	defer func() { s.nesting-- }()
	isSupported := len(rest) == 0 || rest.startsIn("-=+")
	if name == "" || !isSupported || s.nesting > maxNesting {
		return dollar.asUnknown()
	}
	if len(rest) == 0 || !value.isKnown() {
		return value
	}
	// "+" takes its operand if the variable is set, and the others if it is not.
	if takesOperand := set == rest.hasPrefix("+"); !takesOperand {
		return value
	}
	value = s.value(rest[1:])
	if rest.hasPrefix("=") {
		s.variables[name] = value
	}
	return value
}
