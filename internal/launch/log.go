package launch

import (
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"
)

// maxLogRead holds the stack dump of a crash, with the cause above it.
const maxLogRead = 1 << 20

// newLog makes a file with no name. Unlike a pipe, it costs us nothing until a
// failure makes us read it, and a chatty program cannot block on it.
func newLog() (*os.File, error) {
	file, err := os.CreateTemp("", "assay-log-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// logFor gives a new log, unless cmd is to continue one.
func logFor(cmd *exec.Cmd) (*os.File, error) {
	earlier, continues := cmd.Stderr.(*os.File)
	if !continues {
		return newLog()
	}
	duplicate, err := unix.FcntlInt(earlier.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(duplicate), earlier.Name()), nil
}

// ShareLog has cmd add to this process's log, so that marks hold across a restart.
func (p *Process) ShareLog(cmd *exec.Cmd) { cmd.Stderr = p.log }

// LogMark is the present end of the log.
func (p *Process) LogMark() int64 {
	info, err := p.log.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// LogReader reads the whole log. After an end, it gives what has been added since.
func (p *Process) LogReader() io.Reader { return io.NewSectionReader(p.log, 0, math.MaxInt64) }

// LogSince returns the lines written after a mark, without colours.
func (p *Process) LogSince(mark int64) []string {
	return Lines(string(p.LogTail(mark, maxLogRead)))
}

// LogTail returns the end of what was written after a mark.
func (p *Process) LogTail(mark, most int64) []byte {
	end := p.LogMark()
	text := make([]byte, min(max(end-mark, 0), most))
	n, _ := p.log.ReadAt(text, end-int64(len(text))) // What could be read will do.
	return text[:n]
}

// DiskFull says whether the log's disk has no room, which the program cannot log itself.
func (p *Process) DiskFull() bool {
	var disk unix.Statfs_t
	return unix.Fstatfs(int(p.log.Fd()), &disk) == nil && disk.Blocks > 0 && disk.Bavail == 0
}

var colour = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)

// Lines splits a log into its lines that are not blank, without colours.
func Lines(log string) []string {
	var lines []string
	for line := range strings.Lines(colour.ReplaceAllString(log, "")) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
