package install

import (
	"errors"
	"fmt"
	"strings"
)

// entryName is what clients call the server.
const entryName = "pacfetch"

// A ClientFile is a client's configuration.
type ClientFile struct {
	*File
	Client
}

// Open reads c's configuration at path. With no path it is empty, and is only for its Text.
func (c Client) Open(path string) (ClientFile, error) {
	file, err := open(path, strings.HasSuffix(c.user, ".toml"))
	if err != nil {
		return ClientFile{}, err
	}
	f := ClientFile{file, c}
	if entry := f.table(f.at()...); entry["url"] != nil || entry["httpUrl"] != nil {
		err = f.refusal(errors.New("its pacfetch entry is for a remote server"))
	}
	return f, err
}

// at returns the path of keys in the entry.
func (f ClientFile) at(keys ...string) []string {
	return append([]string{f.servers, entryName}, keys...)
}

// Args returns the arguments of the entry that the file has. They may include a launcher's.
func (f ClientFile) Args() (args []string) {
	for _, key := range []string{"command", "args"} {
		list, _ := f.get(f.at(key)...).([]any)
		for _, arg := range list {
			args = append(args, fmt.Sprint(arg))
		}
	}
	return args
}

// Env returns the variables of the entry that the file has.
func (f ClientFile) Env() map[string]string {
	env := make(map[string]string)
	for name, value := range f.table(f.at(f.env)...) {
		if value != nil {
			env[name] = fmt.Sprint(value)
		}
	}
	return env
}

// SetEntry gives the entry a command and exactly the variables of env. Its other keys stay.
// It returns the names of the variables that the entry loses.
func (f ClientFile) SetEntry(command string, env map[string]string) (removed []string) {
	for _, key := range sortedNames(f.extra) {
		if f.get(f.at(key)...) == nil {
			f.set(f.extra[key], f.at(key)...)
		}
	}
	if f.oneList {
		f.set([]string{command, "mcp"}, f.at("command")...)
	} else {
		f.set(command, f.at("command")...)
		f.set([]string{"mcp"}, f.at("args")...)
	}
	old := f.Env()
	for _, name := range sortedNames(env) {
		if old[name] != env[name] {
			f.set(env[name], f.at(f.env, name)...)
		}
		delete(old, name)
	}
	for name := range old {
		f.set(nil, f.at(f.env, name)...)
	}
	return sortedNames(old)
}

// RemoveEntry removes the entry, if the file has it.
func (f ClientFile) RemoveEntry() { f.set(nil, f.at()...) }
