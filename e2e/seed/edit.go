package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// place is a function of go-ethereum, as "package/path Receiver.Name".
type place string

// edit puts one part of a bug behind that bug's switch.
type edit struct {
	place place
	// names pick a statement of the function: the first that mentions them all.
	names []string
	// apply gives the text to insert, or nothing if the statement is of another kind.
	// The word BUG in it stands for the switch.
	apply func(ast.Stmt) []insertion
}

type insertion struct {
	at   token.Pos
	text string
}

// skipCheck keeps an if statement from being taken.
func skipCheck(in place, names ...string) edit { return skipCheckWhen("true", in, names...) }

// skipCheckWhen does so while a condition of ours holds.
func skipCheckWhen(condition string, in place, names ...string) edit {
	return edit{in, names, func(statement ast.Stmt) []insertion {
		check, ok := statement.(*ast.IfStmt)
		if !ok {
			return nil
		}
		return []insertion{{check.Cond.Pos(), "("}, {check.Cond.End(), ") && !(" + condition + " && BUG)"}}
	}}
}

// skipCall leaves out a call whose result is not used.
func skipCall(in place, names ...string) edit {
	return edit{in, names, func(statement ast.Stmt) []insertion {
		if _, ok := statement.(*ast.ExprStmt); !ok {
			return nil
		}
		return []insertion{{statement.Pos(), "if !BUG { "}, {statement.End(), " }"}}
	}}
}

// before runs code of ours ahead of a statement.
func before(code string, in place, names ...string) edit {
	return edit{in, names, func(statement ast.Stmt) []insertion {
		return []insertion{{statement.Pos(), code + "; "}}
	}}
}

// after runs code of ours behind a statement.
func after(code string, in place, names ...string) edit {
	return edit{in, names, func(statement ast.Stmt) []insertion {
		return []insertion{{statement.End(), "; " + code}}
	}}
}

// onFailure runs code of ours when an if statement is taken.
func onFailure(code string, in place, names ...string) edit {
	return edit{in, names, func(statement ast.Stmt) []insertion {
		check, ok := statement.(*ast.IfStmt)
		if !ok {
			return nil
		}
		return []insertion{{check.Body.Lbrace + 1, code + ";"}}
	}}
}

// seed writes every bug into the copy of the module in root.
func seed(root string, bugs []bug) error {
	files := token.NewFileSet()
	packages, insertions := map[string][]*ast.File{}, map[*ast.File][]insertion{}
	for _, bug := range bugs {
		for _, change := range bug.edits {
			folder, function, _ := strings.Cut(string(change.place), " ")
			if packages[folder] == nil {
				var err error
				if packages[folder], err = parsePackage(files, filepath.Join(root, folder)); err != nil {
					return err
				}
			}
			file, found := change.locate(packages[folder], function)
			if found == nil {
				return fmt.Errorf("%s: %s has no statement that mentions %v", bug.name, change.place, change.names)
			}
			for _, one := range found {
				one.text = strings.ReplaceAll(one.text, "BUG", fmt.Sprintf("seeded.On(%q)", bug.name))
				insertions[file] = append(insertions[file], one)
			}
		}
	}
	for file, list := range insertions {
		list = append(list, insertion{file.Name.End(), `; import "` + gethModule + `/internal/seeded"`})
		if err := insert(files.File(file.Pos()), list); err != nil {
			return err
		}
	}
	return nil
}

func parsePackage(files *token.FileSet, folder string) (parsed []*ast.File, err error) {
	paths, _ := filepath.Glob(filepath.Join(folder, "*.go"))
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, file)
	}
	return parsed, nil
}

func (e *edit) locate(files []*ast.File, function string) (*ast.File, []insertion) {
	for _, file := range files {
		for _, declaration := range file.Decls {
			declared, ok := declaration.(*ast.FuncDecl)
			if !ok || qualifiedName(declared) != function {
				continue
			}
			for _, statement := range statements(declared.Body) {
				if found := e.apply(statement); found != nil && mentionsAll(statement, e.names) {
					return file, found
				}
			}
		}
	}
	return nil, nil
}

func qualifiedName(function *ast.FuncDecl) string {
	if function.Recv == nil {
		return function.Name.Name
	}
	return identifiers(function.Recv.List[0].Type)[0] + "." + function.Name.Name
}

// statements lists the statements of every block in the order of the source.
func statements(body *ast.BlockStmt) (all []ast.Stmt) {
	for node := range ast.Preorder(body) {
		switch block := node.(type) {
		case *ast.BlockStmt:
			all = append(all, block.List...)
		case *ast.CaseClause:
			all = append(all, block.Body...)
		case *ast.CommClause:
			all = append(all, block.Body...)
		}
	}
	slices.SortFunc(all, func(a, b ast.Stmt) int { return cmp.Compare(a.Pos(), b.Pos()) })
	return all
}

// mentionsAll looks at a statement without the blocks in it, but for the error
// that an if statement returns.
func mentionsAll(statement ast.Stmt, names []string) bool {
	mentioned := identifiers(statement)
	if check, ok := statement.(*ast.IfStmt); ok && len(check.Body.List) > 0 {
		if result, ok := check.Body.List[len(check.Body.List)-1].(*ast.ReturnStmt); ok {
			mentioned = append(mentioned, identifiers(result)...)
		}
	}
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(mentioned, name) })
}

func identifiers(root ast.Node) (names []string) {
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			names = append(names, node.Name)
		case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause:
			return false
		}
		return true
	})
	return names
}

func insert(file *token.File, insertions []insertion) error {
	source, err := os.ReadFile(file.Name())
	if err != nil {
		return err
	}
	// From the end, so that the offsets still to come stay true.
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(b.at, a.at) })
	for _, one := range insertions {
		source = slices.Insert(source, file.Offset(one.at), []byte(one.text)...)
	}
	return os.WriteFile(file.Name(), source, 0o644)
}
