package cli

import "github.com/spf13/cobra"

func (a *app) passwordCommand() *cobra.Command { return &cobra.Command{Use: "password", Hidden: true} }
