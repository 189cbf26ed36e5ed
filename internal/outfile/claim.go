package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// EarlierSuffix is added to the name of an earlier run's file while it is set aside.
const EarlierSuffix = ".earlier"

// Plan is what a command will write and read. Empty paths are left out.
type Plan struct {
	// Folder is locked as a whole. A file outside it gets a lock of its own.
	Folder string
	// Results are set aside while the run lasts, so that a kill leaves no earlier
	// result standing as its own.
	Results []File
	// Others stay in place until they are written.
	Others []File
	// Derived files are not written, but show an earlier run's results. They are
	// set aside with those if they are assay's, and otherwise left alone.
	Derived []File
	Inputs  []string
}

// Claim is a command's right to write its files. Close it.
type Claim struct {
	unlocks []func()
	// results and aside hold the targets of any links.
	results []File
	aside   []File
}

// Claim checks every file of the plan, takes the locks, and sets the earlier
// results aside. Unless the run then calls Start or Commit, Close puts them back.
func (p Plan) Claim() (*Claim, error) {
	claim := new(Claim)
	if err := claim.take(p); err != nil {
		claim.Close()
		return nil, err
	}
	return claim, nil
}

func (c *Claim) take(plan Plan) error {
	var folder fs.FileInfo
	if plan.Folder != "" {
		if err := makeWritable(plan.Folder); err != nil {
			return err
		}
		unlock, err := lock(filepath.Join(plan.Folder, lockSuffix), plan.Folder)
		if err != nil {
			return err
		}
		c.unlocks = append(c.unlocks, unlock)
		if folder, err = os.Stat(plan.Folder); err != nil {
			return err
		}
	}
	kinds := map[string]*Kind{}
	for i, file := range slices.Concat(plan.Results, plan.Others) {
		if err := checkNoInput(file.Path, plan.Inputs); err != nil {
			return err
		}
		if file.Path == "" || file.IsStream() {
			continue
		}
		target, err := c.reserve(file, folder, kinds)
		if err != nil {
			return err
		}
		if i < len(plan.Results) {
			c.results = append(c.results, File{target, file.Kind})
		}
	}
	for _, file := range plan.Derived {
		if _, err := file.checkReplaceable(); err == nil && checkNoInput(file.Path, plan.Inputs) == nil {
			c.results = append(c.results, file)
		}
	}
	return c.setAside(plan.Inputs)
}

// reserve gives the file's target. kinds has the targets that are taken already.
func (c *Claim) reserve(file File, lockedFolder fs.FileInfo, kinds map[string]*Kind) (string, error) {
	if _, err := file.checkReplaceable(); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(file.Path), 0o755); err != nil {
		return "", err
	}
	target, err := file.target()
	if err != nil {
		return "", err
	}
	folder := filepath.Dir(target)
	if err := makeWritable(folder); err != nil {
		return "", err
	}
	absolute, err := filepath.Abs(folder)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil {
		return "", err
	}
	key := filepath.Join(absolute, filepath.Base(target))
	if other := kinds[key]; other != nil && other != file.Kind {
		return "", fmt.Errorf("%s would be written as both %s and %s", file.Path, other.name, file.Kind.name)
	} else if other == nil && !isFile(folder, lockedFolder) {
		unlock, err := lock(filepath.Join(folder, "."+filepath.Base(target)+lockSuffix), file.Path)
		if err != nil {
			return "", err
		}
		c.unlocks = append(c.unlocks, unlock)
	}
	kinds[key] = file.Kind
	return target, nil
}

func makeWritable(folder string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	if err := unix.Access(folder, unix.W_OK); err != nil {
		return fmt.Errorf("cannot write to the folder %s: %w", folder, err)
	}
	return nil
}

// checkNoInput compares files and not names, so it sees through links of both kinds.
func checkNoInput(path string, inputs []string) error {
	info, err := os.Stat(path)
	if err != nil || info.Mode()&fs.ModeCharDevice != 0 {
		return nil
	}
	if i := slices.IndexFunc(inputs, func(input string) bool { return isFile(input, info) }); i >= 0 {
		return fmt.Errorf("this command would overwrite %s, which is one of its inputs: write somewhere else", inputs[i])
	}
	return nil
}

func (f File) earlier() File { return File{f.Path + EarlierSuffix, f.Kind} }

func (c *Claim) setAside(inputs []string) error {
	for _, file := range c.results {
		_, err := file.earlier().checkReplaceable()
		if err := errors.Join(err, checkNoInput(file.earlier().Path, inputs)); err != nil {
			return err
		}
	}
	for _, file := range c.results {
		occupied, err := file.checkReplaceable()
		if err == nil && occupied {
			if err = os.Rename(file.Path, file.earlier().Path); err == nil {
				c.aside = append(c.aside, file)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// HasEarlier says whether an earlier run's results are set aside, to be put back by Close.
func (c *Claim) HasEarlier() bool { return len(c.aside) > 0 }

// Start leaves the earlier results aside for good, as a kill would.
func (c *Claim) Start() { c.aside = nil }

// Commit removes the earlier results, and any that a killed run left aside.
func (c *Claim) Commit() {
	c.Start()
	for _, file := range c.results {
		_ = os.Remove(file.earlier().Path) // One that stays is taken for no run's result.
	}
}

// Close puts the earlier results back if the run never started, and releases the locks.
func (c *Claim) Close() {
	for _, file := range c.aside {
		if _, err := os.Lstat(file.Path); errors.Is(err, fs.ErrNotExist) {
			_ = os.Rename(file.earlier().Path, file.Path) // If this fails, the file keeps its other name.
		}
	}
	for _, unlock := range c.unlocks {
		unlock()
	}
	*c = Claim{}
}
