package launch

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	if port := os.Getenv("CARELESS_PORT"); port != "" {
		fmt.Println(listenCarelessly(port))
		os.Exit(7)
	}
	os.Exit(m.Run())
}

// listenCarelessly listens on every interface, and tells its first caller which those are.
func listenCarelessly(port string) error {
	listener, err := net.Listen("tcp", ":"+port)
	if err != nil {
		return err
	}
	conn, err := listener.Accept()
	if err != nil {
		return err
	}
	question, readErr := io.ReadAll(conn)
	fmt.Fprintf(conn, "%s pid %d", question, os.Getpid())
	interfaces, err := net.Interfaces()
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 {
			fmt.Fprint(conn, " ", each.Name)
		}
	}
	return errors.Join(readErr, err)
}

func TestAPrivateProgramIsReachedOnLoopbackAlone(t *testing.T) {
	port, err := FreePort()
	require.NoError(t, err)
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "CARELESS_PORT="+strconv.Itoa(port))
	workspace, err := NewWorkspace()
	require.NoError(t, err)
	defer workspace.Close()
	process, err := workspace.StartPrivate(cmd, []int{port})
	if errors.Is(err, ErrNoPrivateNetwork) {
		t.Skip(err)
	}
	require.NoError(t, err)
	dial := func(host string) (net.Conn, error) {
		return net.Dial("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	}

	// This comes before the program listens, and must wait for it.
	conn, err := dial("127.0.0.1")
	require.NoError(t, err)
	defer conn.Close()
	require.Eventually(t, func() bool {
		sockets, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/tcp", process.PID()))
		return regexp.MustCompile(fmt.Sprintf(`:%04X 01 `, port)).Match(sockets)
	}, time.Minute, 10*time.Millisecond)
	// A listener on every interface of ours would answer at this address too.
	_, err = dial("127.0.0.2")
	require.ErrorIs(t, err, syscall.ECONNREFUSED)

	fmt.Fprint(conn, "hello")
	require.NoError(t, conn.(*net.TCPConn).CloseWrite())
	answer, err := io.ReadAll(conn)
	require.NoError(t, err)
	require.Equal(t, fmt.Sprintf("hello pid %d lo", process.PID()), string(answer))
	<-process.Exited()
	require.Equal(t, "exit status 7", process.ExitStatus())

	late, err := dial("127.0.0.1")
	require.NoError(t, err)
	defer late.Close()
	_, err = late.Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF, "nobody waits for a program that has exited")

	process.Kill()
	require.Eventually(t, func() bool {
		conn, err := dial("127.0.0.1")
		return err != nil || conn.Close() != nil
	}, time.Minute, 10*time.Millisecond, "the forwarder dies with the program")
}
