package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/pflag"

	"pacfetch/internal/cli/install"
	"pacfetch/internal/cli/lineup"
	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/text"
	"pacfetch/mcpserver"
)

const configVariable = "PACFETCH_CONFIG"

// entryVariables returns the variables of the entry in file, and the settings among its arguments as variables too.
func entryVariables(file install.ClientFile) map[string]string {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	config.Define(flags, lineup.Described()...)
	flags.ParseErrorsAllowlist.UnknownFlags = true // a launcher's
	args := slices.DeleteFunc(file.Args(), func(arg string) bool { return arg == "--" })
	env := file.Env()
	// The error is a last flag without a value, which sets nothing.
	_ = flags.ParseAll(args, func(f *pflag.Flag, value string) error {
		// A repeated flag may add to a list. What the flag cannot read is left for the client to fill in.
		repeated := f.Changed
		if flags.Set(f.Name, value) == nil && repeated {
			value = f.Value.String()
		}
		env[config.EnvName(f.Name)] = value
		return nil
	})
	return env
}

// settingsWith returns the settings that pacfetch has when env is added to this shell's variables.
func settingsWith(env map[string]string) (*config.Settings, error) {
	s := config.Define(new(pflag.FlagSet), lineup.Described()...)
	return s, s.Load(func(name string) string {
		if value, ok := env[name]; ok {
			return value
		}
		return os.Getenv(name)
	})
}

// check returns the error that would keep the server from starting with a's settings.
func (a *app) check() error {
	k, err := a.open(oneShot)
	if err != nil {
		return err
	}
	defer k.close()
	_, err = mcpserver.New(k.Options)
	return err
}

// saveSettings saves what was given in the config file, takes it out of e, and says what changed.
// With move, it does the same with e's other settings, if they would mean the same there and replace nothing.
func saveSettings(e clientEntry, given map[string]config.Chosen, move bool) error {
	for name := range given {
		e.own[config.EnvName(name)] = "" // the entry is tried without it, and the file's own value shows
	}
	file, err := settingsWith(e.own)
	if err != nil {
		return err
	}
	saved, _ := file.Chosen(true) // only a flag or a variable can fail
	if move {
		for name, s := range usableSettings(e) {
			_, isGiven := given[name]
			theirs := saved[name].Value
			if name == "pac" || name == "proxy" { // only one of them is in use
				theirs = cmp.Or(saved["pac"].Value, saved["proxy"].Value)
			}
			switch {
			case isGiven, s.Value == "", s.HadLogin, s.WasRelative:
			case theirs == "" || theirs == s.Value:
				given[name] = s
				delete(e.env, config.EnvName(name))
			default:
				fmt.Printf("The entry keeps its %s, %s, because the config file has %s. Give --%[1]s to choose for both.\n",
					name, shown(s.Value), shown(theirs))
			}
		}
	}
	report := ""
	for _, name := range slices.Sorted(maps.Keys(given)) {
		value, was := given[name].Value, saved[name].Value
		if e.env[config.EnvName(name)] == value { // otherwise it has the user's login too
			delete(e.env, config.EnvName(name))
		}
		if value == was {
			delete(given, name)
			continue
		}
		if was = shown(was); saved[name].HadLogin {
			was += ", with a password that is now only in the backup"
		}
		report += fmt.Sprintf("  %s: %s (was %s)\n", name, shown(value), was)
	}
	backup, err := install.SaveSettings(file.File, given)
	if err == nil && report != "" {
		fmt.Printf("Saved in %s, for every client and command:\n%s", file.File, report)
		printBackup(backup)
	}
	return err
}

// checkUnset fails if a setting was given as empty, and e would still take it from the config file.
func checkUnset(e clientEntry, given map[string]config.Chosen) error {
	env, _ := e.trialEnv(false)
	file, _ := settingsWith(env) // the trial reports a mistake
	saved, _ := file.Chosen(true)
	for name := range given {
		if saved[name].Value != "" {
			return fail.New(fail.Invalid, "an entry cannot unset %s, which %s sets", name, file.File).
				WithFix("give it another value, remove it there, or give the entry a file of its own with --config")
		}
	}
	return nil
}

// usableSettings returns the settings among e's variables. If they have a mistake
// it returns none, because in the config file that would stop every client.
func usableSettings(e clientEntry) map[string]config.Chosen {
	env, _ := e.trialEnv(false)
	settings, err := settingsWith(env)
	if err != nil || (&app{settings: settings, log: slog.New(slog.DiscardHandler)}).check() != nil {
		return nil
	}
	chosen, _ := settings.Chosen(false) // none, if a path is wrong
	return chosen
}

var urlQuery = regexp.MustCompile(`\?.*`)

// shown returns a setting's value for the terminal, without a URL's query, which may hold a key.
func shown(value string) string {
	return cmp.Or(urlQuery.ReplaceAllString(text.OneLine(value), "?..."), "unset")
}
