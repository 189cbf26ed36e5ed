// Package docs_test holds the manual against the product: its links, its flags
// and its commands.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"assay/e2e/e2etest"
	"assay/internal/testenv"
)

func TestMain(m *testing.M) { e2etest.Main(m, nil) }

// page is what can be checked of one Markdown file.
type page struct {
	anchors, links []string
	// code is each span of code, and each line of a block.
	code     []string
	commands []command
	// files are the YAML blocks whose first line is a comment with their name.
	files map[string]string
}

// command is a line of an sh block.
type command struct {
	line string
	// shown is the text block after it.
	shown string
}

var (
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
	shellComment = regexp.MustCompile(`\s+# .*`)
	fileName     = regexp.MustCompile(`^# (\S+\.yaml)\n`)
)

// readManual gives the pages by their path in the repository.
func readManual(t *testing.T) map[string]*page {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	require.NoError(t, err)
	names := []string{"README.md", "CHANGELOG.md", "NOTICE.md"}
	for _, path := range paths {
		names = append(names, "docs/"+filepath.Base(path))
	}
	pages := map[string]*page{}
	for _, name := range names {
		source, err := os.ReadFile(filepath.Join(testenv.Root(), name))
		require.NoError(t, err)
		pages[name] = readPage(t, source)
	}
	return pages
}

func readPage(t *testing.T, source []byte) *page {
	t.Helper()
	p := &page{files: map[string]string{}}
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	require.NoError(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			words := notInAnchor.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(words, " ", "-"))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				p.code = append(p.code, string(node.Value(source)))
			}
		case *ast.FencedCodeBlock:
			p.addBlock(t, string(node.Language(source)), string(node.Lines().Value(source)))
		}
		return ast.WalkContinue, nil
	}))
	return p
}

func (p *page) addBlock(t *testing.T, language, body string) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(body, "\\\n", "")), "\n")
	switch language {
	case "sh":
		for _, line := range lines {
			p.commands = append(p.commands, command{line: strings.Join(strings.Fields(shellComment.ReplaceAllString(line, "")), " ")})
		}
	case "text":
		require.NotEmpty(t, p.commands, "no command prints %s", body)
		p.commands[len(p.commands)-1].shown = body
	case "yaml":
		if name := fileName.FindStringSubmatch(body); name != nil {
			p.files[name[1]] = body
		}
	case "mermaid":
		return // A picture has no command, output or flag.
	default:
		t.Errorf("a block in the language %q would go unchecked: want sh, text, yaml or mermaid:\n%s", language, body)
	}
	p.code = append(p.code, lines...)
}
