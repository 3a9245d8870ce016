package install

import (
	"strings"

	"pacfetch/internal/config"
)

// SaveSettings writes settings into the config file at path. One without a value is removed.
func SaveSettings(path string, settings map[string]config.Chosen) (backup string, err error) {
	f, err := open(path, true)
	if err != nil {
		return "", err
	}
	f.keepUTF16 = true
	for _, key := range sortedNames(settings) {
		s := settings[key]
		for spelling := range f.table() {
			if config.EnvName(spelling) == config.EnvName(key) { // such as CA_FILE for ca-file
				key = spelling
			}
		}
		switch {
		case s.Value == "":
			f.set(nil, key)
		case s.IsList:
			f.set(strings.Split(s.Value, ","), key)
		default:
			f.set(s.Value, key)
		}
	}
	return f.Save()
}
