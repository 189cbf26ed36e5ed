package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"io"
	"path"
)

// readTar reads to the end of the stream, as cat can join several archives.
func (w walker) readTar(stream *bufio.Reader) error {
	for {
		if err := w.readOneTar(stream); err != nil {
			return err
		}
		if err := w.skipPadding(stream); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (w walker) readOneTar(stream io.Reader) error {
	members := tar.NewReader(unended{stream})
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := w.count(header.Name, header.Size); err != nil {
			return err
		}
		switch header.Typeflag {
		case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
			err = w.offer(&Member{Name: header.Name, Size: header.Size, Content: members})
		case tar.TypeLink:
			err = w.offer(&Member{Name: header.Name, Link: path.Join(w.prefix, header.Linkname)})
		case tar.TypeSymlink:
			err = w.offerSymlink(header.Name, header.Linkname)
		}
		if err != nil {
			return err
		}
	}
}

// unended fails at the end of its stream. A whole tar archive has an end marker
// before that, but archive/tar also accepts one that is cut between two members.
type unended struct{ io.Reader }

func (r unended) Read(data []byte) (int, error) {
	n, err := r.Reader.Read(data)
	switch {
	case !errors.Is(err, io.EOF):
		return n, err
	case n > 0:
		return n, nil
	default:
		return 0, io.ErrUnexpectedEOF
	}
}

// skipPadding steps over zeros. It returns io.EOF if nothing follows them.
func (w walker) skipPadding(stream *bufio.Reader) error {
	for w.ctx.Err() == nil {
		ahead, err := stream.Peek(headSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		rest := bytes.TrimLeft(ahead, "\x00")
		_, _ = stream.Discard(len(ahead) - len(rest)) // These bytes are buffered.
		if len(rest) > 0 {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return w.ctx.Err()
}
