package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"pacfetch/internal/site"
	"pacfetch/internal/verdict"
)

type siteFlags struct {
	requestFlags
	job  site.Job
	json bool
}

func (a *app) siteCommand() *cobra.Command {
	var f siteFlags
	cmd := &cobra.Command{
		Use:   "site URL",
		Short: "List the pages under a URL, or search them",
		Long: "Print the pages under URL, one a line, from llms.txt, sitemaps or else links.\n" +
			"With --find, read those pages and print the best passages with their addresses. --timeout is for the whole of it.",
		Example: "  pacfetch site https://example.com/docs/ --find \"rotate the signing key\"\n" +
			"  pacfetch site https://example.com/docs/ | pacfetch batch - --out manual",
		Args: oneArg("URL"),
		RunE: a.using(longLived, f.run), // for a spare browser
	}
	flags := f.define(cmd)
	flags.StringVar(&f.job.Find, "find", "", "print the passages that best match these `words`")
	flags.IntVar(&f.job.MaxPages, "max-pages", site.DefaultPages, "most pages to list or read")
	flags.IntVar(&f.job.MaxLength, "max-length", 0,
		"most bytes to print (default all of a list, and under 2 KB of passages)")
	flags.BoolVar(&f.req.Fresh, "fresh", false, "skip the cache, as this command always does")
	flags.BoolVar(&f.json, "json", false, "print the whole result as JSON")
	return cmd
}

func (f *siteFlags) run(ctx context.Context, k *toolkit, args []string) (err error) {
	if f.job.Start, err = f.request(args[0]); err != nil {
		return err
	}
	report := f.job.Run(ctx, k.Fetcher)
	if err := ctx.Err(); err != nil {
		return err
	}
	surviveBrokenPipe()
	if f.json {
		return finishJSON(report, report.Error)
	}
	if _, err := fmt.Print(report.Text()); err != nil {
		return err
	}
	if report.OK {
		report.Notes = append(report.Notes, "pages: "+report.Summary())
	}
	return finish(verdict.Result{OK: report.OK, Warnings: report.Warnings, Notes: report.Notes, Error: report.Error})
}
