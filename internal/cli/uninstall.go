package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func uninstallCommand() *cobra.Command {
	var f installFlags
	cmd := &cobra.Command{
		Use:   "uninstall CLIENT",
		Short: "Remove pacfetch from an MCP client's configuration",
		RunE:  func(_ *cobra.Command, args []string) error { return uninstall(f, args[0]) },
	}
	f.addTo(cmd, "only say which file has the entry")
	return cmd
}

func uninstall(f installFlags, name string) error {
	file, err := f.open(name, false)
	if err != nil {
		return err
	}
	file.RemoveEntry()
	switch {
	case !file.Changed:
		fmt.Printf("%s has no pacfetch entry.\n", file.Path)
	case f.print:
		fmt.Printf("%s has a pacfetch entry.\n", file.Path)
	default:
		backup, err := file.Save()
		if err != nil {
			return err
		}
		fmt.Printf("Removed the pacfetch entry from %s. Your settings and saved logins stay.\n", file.Path)
		printBackup(backup)
	}
	return nil
}
