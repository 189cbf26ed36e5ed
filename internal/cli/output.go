package cli

import (
	"os"

	"github.com/spf13/cobra"

	"assay/internal/output"
)

func newConsole() output.Console { return output.Console{Stdout: os.Stdout, Stderr: os.Stderr} }

func addJSONFlag(cmd *cobra.Command, target *output.Console, usage string) {
	*target = newConsole()
	cmd.Flags().BoolVar(&target.JSON, "json", false, usage)
}

func addHTMLFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "html", "", "write the report as one self-contained page to this `file`")
	cobra.CheckErr(cmd.MarkFlagFilename("html", "html"))
}

func addOutputFlags(cmd *cobra.Command, out *output.Output) {
	addJSONFlag(cmd, &out.Console, "put the JSON report, and nothing else, on stdout")
	cmd.Flags().StringVar(&out.Dir, "output-dir", "", "keep the report and its evidence in this `folder`")
	cobra.CheckErr(cmd.MarkFlagDirname("output-dir"))
	addHTMLFlag(cmd, &out.HTML)
}

func addCIOutputFlags(cmd *cobra.Command, out *output.Output) {
	addOutputFlags(cmd, out)
	out.ForCI = true
	addCIFileFlags(cmd, &out.JUnit, &out.Markdown)
}

func addCIFileFlags(cmd *cobra.Command, junit, markdown *string) {
	cmd.Flags().StringVar(junit, "junit", "", "write JUnit XML to this `file`")
	cmd.Flags().StringVar(markdown, "markdown", "", "write a Markdown summary to this `file`")
}

func addExpectFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVar(file, "expect", "", "do not fail on the known failures in this YAML `file`")
}
