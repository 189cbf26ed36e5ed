package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
)

// lockSuffix alone names a folder's lock file. A lock on the folder itself would
// not reach the other clients of an NFS server.
const lockSuffix = ".assay-lock"

// lock takes the lock file at path, which guards the named folder or file. The
// system releases the lock of a killed run.
func lock(path, guarded string) (unlock func(), err error) {
	opened, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	held := flock.New(path, flock.SetFlag(os.O_RDONLY), flock.SetPermissions(0o644))
	// Any other error is a file system without locks, which is no reason not to run.
	locked, err := held.TryLock()
	if (err == nil && !locked) || errors.Is(err, fs.ErrNotExist) || !isStillAt(opened, path) {
		return nil, errors.Join(fmt.Errorf("another run of assay is writing to %s", guarded), held.Unlock())
	}
	return func() {
		_ = os.Remove(path) // A lock file that stays does no harm.
		_ = held.Unlock()
	}, nil
}

// isStillAt is false if the last holder has removed the lock file in the meantime.
func isStillAt(file *os.File, path string) bool {
	info, err := file.Stat()
	return err == nil && isFile(path, info)
}
