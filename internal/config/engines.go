package config

import "strings"

// An Engine is a choice for --engine, with the settings that locate it.
type Engine struct {
	Name     string
	Browser  bool
	Settings []EngineSetting
}

// An EngineSetting is a flag whose Kind is "path", "command" or "url".
type EngineSetting struct{ Flag, Kind, Help string }

func (s *Settings) defineEngines(engines []Engine) {
	s.EngineNames = []string{s.Engine}
	var browsers []string
	for _, e := range engines {
		s.EngineNames = append(s.EngineNames, e.Name)
		if e.Browser {
			browsers = append(browsers, e.Name)
		}
	}
	s.flags.Var(choice{&s.Engine, s.EngineNames}, "engine", "one of "+strings.Join(s.EngineNames, ", "))
	s.flags.Var(choices{list{&s.Browsers, "names"}, append(browsers, "none")}, "browsers",
		"the browser engines that may be used, in order, or none (default all that are safe here)")
	for _, e := range engines {
		for _, setting := range e.Settings {
			s.engineFlags = append(s.engineFlags, setting.Flag)
			if value := (text{new(string), setting.Kind}); setting.Kind == "path" {
				s.flags.Var(path(value), setting.Flag, setting.Help)
			} else {
				s.flags.Var(value, setting.Flag, setting.Help)
			}
		}
	}
}

// EngineSettings returns the values of the engines' settings, by flag.
func (s *Settings) EngineSettings() map[string]string {
	values := make(map[string]string)
	for _, name := range s.engineFlags {
		values[name] = s.flags.Lookup(name).Value.String()
	}
	return values
}
