package cli

import "github.com/spf13/cobra"

func (a *app) loginCommand() *cobra.Command { return &cobra.Command{Use: "login", Hidden: true} }
