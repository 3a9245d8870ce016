package pac

import (
	"slices"
	"strings"
)

// isStateless reports whether no call of the script can affect a later one, or
// read the clock or chance other than through a helper. When in doubt it says no.
//
// A function may assign to its own variables. It may also use an outer variable
// as scratch space, as generated scripts do, if every function that reads the
// variable has surely assigned it first.
func isStateless(ts tokens) bool {
	// These are read from outside the script: by the caller, and by other helpers.
	read := map[string]bool{"FindProxyForURL": true, "FindProxyForURLEx": true, "dnsResolve": true, "dnsResolveEx": true}
	a := analysis{ts: ts, written: map[string]bool{}, read: read}
	a.enter()
	for i := range ts {
		if a.hasHiddenState(i) || !a.step(i) {
			return false
		}
	}
	top := a.functions[0]
	if len(ts) == 0 || top.arrow && top.assigns || a.globalRegexp && a.runsRegexp || top.isShadowed() {
		return false
	}
	for name := range a.written {
		if a.read[name] || top.arrow || a.readsAny {
			return false
		}
	}
	return true
}

// ignoresURL reports whether the script's answer cannot depend on its first argument.
func ignoresURL(ts tokens) bool {
	i := slices.IndexFunc(ts, func(t token) bool { return t.unquoted() == "FindProxyForURL" })
	return ts.at(i-1).is("function") && ts.at(i+2).kind == wordToken && ts.at(i+3).is(",") &&
		!mentions(ts, "arguments", "FindProxyForURLEx") && !mentions(ts[i+3:], "FindProxyForURL", ts[i+2].text)
}

type analysis struct {
	ts        tokens
	open      []int       // the indexes of the brackets that are open
	functions []*function // the top level, then those that are open
	params    []string    // of the function whose body comes next
	// The outer variables that functions assign, and that they read without having assigned.
	written, read map[string]bool
	// Together these two make lastIndex carry over.
	globalRegexp, runsRegexp bool
	readsAny                 bool // the global object is passed around, so any global may be read
}

type function struct {
	depth                int // len(open) within its body
	local, written, read map[string]bool
	// The names that it, and that the functions within it, declare for one block only.
	scoped, scopedWithin []string
	assigned             map[string]int // surely assigned, until the block at this depth ends
	assigning            string         // will be, once the statement at assigningDepth ends
	assigningDepth       int
	declaring            int  // the depth of an unfinished var statement, or -1
	declaringScoped      bool // it is a let or const in a block
	arrow, assigns       bool // arrow functions are not followed, so these must not both hold
}

func (a *analysis) enter() {
	f := &function{depth: len(a.open), declaring: -1,
		local: map[string]bool{}, written: map[string]bool{}, read: map[string]bool{}, assigned: map[string]int{}}
	for _, name := range a.params {
		f.local[name] = true
	}
	a.functions, a.params = append(a.functions, f), nil
}

func (a *analysis) leave(f *function) bool {
	a.functions = a.functions[:len(a.functions)-1]
	for name := range f.written {
		if !f.local[name] {
			a.written[name] = true
		}
	}
	for name := range f.read {
		if !f.local[name] {
			a.read[name] = true
		}
	}
	outer := a.functions[len(a.functions)-1]
	outer.scopedWithin = append(append(outer.scopedWithin, f.scoped...), f.scopedWithin...)
	return (!f.arrow || !f.assigns) && !f.isShadowed()
}

// isShadowed reports whether a function within f declares one of f's variables
// anew for a block. Outside that block, what looks local there is f's.
func (f *function) isShadowed() bool {
	return slices.ContainsFunc(f.scopedWithin, func(name string) bool { return f.local[name] || f.written[name] })
}

// hasHiddenState reports whether token i names something that keeps state without an assignment.
func (a *analysis) hasHiddenState(i int) bool {
	t, prev, next := a.ts[i], a.ts.at(i-1), a.ts.at(i+1)
	name, member := t.text, prev.is(".")
	switch t.kind {
	case regexpToken:
		flags := t.text[strings.LastIndexByte(t.text, '/'):]
		a.globalRegexp = a.globalRegexp || strings.Contains(flags, "g")
		return strings.Contains(flags, "y")
	case stringToken:
		if !prev.is("[") || !next.is("]") {
			return false
		}
		name, member = t.text[1:len(t.text)-1], true
	}
	switch name {
	case "Date", "random", "performance", "eval", "Function", "constructor", "with", "class", "yield", "async",
		"Promise", "Reflect", "Atomics", "WeakRef", "next", "delete", "matchAll":
		return true
	case "keys", "values", "entries": // an iterator that outlives a call keeps its place
		return next.is("(") && a.ts.at(i+2).is(")")
	case "RegExp":
		a.globalRegexp = true
		return !next.is("(")
	case "test", "exec":
		a.runsRegexp = true
	case "push", "pop", "shift", "unshift", "splice", "sort", "reverse", "fill", "copyWithin", "add", "clear", "compile",
		"assign", "defineProperty", "defineProperties", "__defineGetter__", "__defineSetter__", "getOrInsert", "getOrInsertComputed":
		return a.mutates(next)
	}
	return member && strings.HasPrefix(name, "set") && a.mutates(next)
}

// mutates reports whether a method that changes its object may run after loading.
func (a *analysis) mutates(next token) bool {
	a.functions[0].assigns = true
	return len(a.functions) > 1 || !next.is("(")
}

// step takes in token i, and reports whether the script may yet be stateless.
func (a *analysis) step(i int) bool {
	t, prev := a.ts[i], a.ts.at(i-1)
	f, depth := a.functions[len(a.functions)-1], len(a.open)
	if f.assigning != "" && t.is(";", "if", "for", "return") && depth <= f.assigningDepth+1 {
		f.assigned[f.assigning], f.assigning = f.assigningDepth, ""
	}
	if f.declaring == depth && (t.is(";", ")", "}", "in", "of") || t.newline && !t.is(",") && !prev.is(",")) {
		f.declaring = -1
	}
	switch {
	case t.is("(", "[", "{"):
		a.open = append(a.open, i)
		if t.is("{") && a.params != nil {
			a.enter()
		}
	case t.is(")", "]", "}"):
		return depth > 0 && a.close(i, f)
	case t.is("=>"):
		f.arrow = true
	case t.is("var", "let", "const"):
		f.declaring, f.declaringScoped = depth, depth > f.depth && !t.is("var")
	case t.is("case", "default"):
		clear(f.assigned)
		f.assigning = ""
	case isAssignment(t), t.is("++", "--"), t.is("in", "of") && a.ts.at(a.innermost()-1).is("for"):
		return a.assign(i, f)
	case t.is("this", "globalThis") && a.ts.at(i+1).is("."):
		a.read[a.ts.at(i+2).text] = true
	case t.is("this", "globalThis"):
		a.readsAny = true
	case t.kind == wordToken && !prev.is("."):
		a.mention(i, f)
	}
	return true
}

func (a *analysis) innermost() int {
	if len(a.open) == 0 {
		return -1
	}
	return a.open[len(a.open)-1]
}

func isAssignment(t token) bool {
	return t.kind == punctToken && strings.HasSuffix(t.text, "=") && !t.is("==", "===", "!=", "!==", "<=", ">=")
}

// close takes in the closing bracket at i.
func (a *analysis) close(i int, f *function) bool {
	start, depth := a.innermost(), len(a.open)
	a.open = a.open[:depth-1]
	switch t, next := a.ts[i], a.ts.at(i+1); {
	case t.is("}"):
		for name, d := range f.assigned {
			if d >= depth {
				delete(f.assigned, name)
			}
		}
		f.assigning = ""
		return f.depth != depth || a.leave(f)
	case t.is("]"):
		return !next.is("(") // a method with a computed name could be any
	case !next.is("{") || a.ts.at(start-1).is("if", "for", "while", "switch", "catch"):
		return true
	case !a.ts.at(start-1).is("function") && !a.ts.at(start-2).is("function"):
		return false // a method, accessor or generator
	}
	a.params = []string{}
	for _, param := range a.ts[start+1 : i] {
		if param.kind != wordToken && !param.is(",") {
			return false
		}
		a.params = append(a.params, param.text)
	}
	return true
}

func (a *analysis) declares(i int, f *function) bool {
	return f.declaring == len(a.open) && a.ts.at(i-1).is("var", "let", "const", ",")
}

// mention takes in the name at i.
func (a *analysis) mention(i int, f *function) {
	name, prev, next := a.ts[i].text, a.ts.at(i-1), a.ts.at(i+1)
	_, assigned := f.assigned[name]
	switch depth := len(a.open); {
	case a.declares(i, f):
		if f.local[name] = true; f.declaringScoped {
			f.scoped = append(f.scoped, name)
		}
	case assigned:
	case !next.is("="):
		f.read[name] = true
	case prev.is("{", "}", ";") && a.ts.at(a.innermost()).is("{"):
		f.assigning, f.assigningDepth = name, depth
	case prev.is("(") && a.ts.at(i-2).is("for") && a.ts.at(i-3).is("{", "}", ";"):
		f.assigning, f.assigningDepth = name, depth-1
	}
}

// assign takes in the operator at i.
func (a *analysis) assign(i int, f *function) bool {
	target := i - 1
	if prev := a.ts.at(target); a.ts[i].is("++", "--") &&
		(a.ts[i].newline || prev.kind == punctToken && !prev.is("]", ")") || prev.is("return", "else", "do", "typeof", "void", "case", "throw")) {
		target = i + 1
	}
	if a.declares(target, f) {
		return true
	}
	f.assigns = true
	if a.ts.at(target).kind != wordToken || a.ts.at(target-1).is(".") || a.ts.at(target+1).is(".", "[", "(") {
		return len(a.functions) == 1 // a property may be set only while loading
	}
	f.written[a.ts[target].text] = true
	return true
}
