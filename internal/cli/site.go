package cli

import "github.com/spf13/cobra"

func (a *app) siteCommand() *cobra.Command { return &cobra.Command{Use: "site", Hidden: true} }
