package hivetest

import (
	"io/fs"
	"path"
)

// Simulators lists the names that Hive finds in a folder that is put at
// simulators/NAME. Hive walks in lexical order, and looks no further in a folder
// once it has met a Dockerfile there.
func Simulators(folder fs.FS, name string) (found []string, err error) {
	err = fs.WalkDir(folder, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "Dockerfile" {
			return err
		}
		found = append(found, path.Join(name, path.Dir(file)))
		return fs.SkipDir
	})
	return found, err
}
