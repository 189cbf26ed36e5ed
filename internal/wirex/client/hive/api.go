package hive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"assay/internal/bounded"
	"assay/internal/redact"
	"assay/internal/wirex/profile"
)

const (
	// callTimeout is long because Hive answers nobody while it removes a container.
	callTimeout = time.Minute
	// startTimeout is a little above Hive's own limit for a client to come up.
	startTimeout = 200 * time.Second
)

// httpClient ignores the environment's proxy, which is there for downloads.
var httpClient = &http.Client{Transport: bounded.Transport{RoundTripper: &http.Transport{MaxIdleConnsPerHost: 64}}}

type testID uint32

func (id testID) String() string { return strconv.FormatUint(uint64(id), 10) }

type title struct {
	Name string `json:"name"`
	// Description is markup to Hive's viewer, so it never holds outside text.
	Description string `json:"description"`
}

type testResult struct {
	Pass    bool   `json:"pass"`
	Details string `json:"details"`
}

type clientDefinition struct {
	Name string `json:"name"`
	Meta struct {
		Roles []string `json:"roles"`
	} `json:"meta"`
}

type nodeConfig struct {
	Client      string    `json:"client"`
	Environment variables `json:"environment"`
}

type startedNode struct {
	ID string     `json:"id"`
	IP netip.Addr `json:"ip"`
}

type scriptOutput struct {
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	ExitCode int    `json:"exitCode"`
}

// api is Hive's simulation API, within one suite.
type api struct{ root, suite *url.URL }

func startSuite(ctx context.Context, address string, suite title) (*api, error) {
	root, err := redact.ParseURL(address)
	if err != nil {
		return nil, err
	}
	var id uint32
	err = call(ctx, http.MethodPost, root.JoinPath("testsuite"), suite, &id)
	return &api{root: root, suite: root.JoinPath("testsuite", fmt.Sprint(id))}, err
}

func (a *api) endSuite(ctx context.Context) error {
	return call(ctx, http.MethodDelete, a.suite, nil, nil)
}

func (a *api) startTest(ctx context.Context, test title) (id testID, err error) {
	err = call(ctx, http.MethodPost, a.suite.JoinPath("test"), test, &id)
	return id, err
}

// endTest also removes the clients that the test started.
func (a *api) endTest(ctx context.Context, test testID, result testResult) error {
	return call(ctx, http.MethodPost, a.suite.JoinPath("test", test.String()), result, nil)
}

// lend gives the borrower its own range of a node's log. It also marks the
// lender as a mere context of other tests, which Hive's viewer does not count.
func (a *api) lend(ctx context.Context, lender testID, node string, borrower testID) error {
	return call(ctx, http.MethodPost, a.nodes(lender).JoinPath(url.PathEscape(node), "register", borrower.String()), nil, nil)
}

func (a *api) runScript(ctx context.Context, test testID, node, script string) (output scriptOutput, err error) {
	request := struct {
		Command []string `json:"command"`
	}{[]string{script}}
	err = call(ctx, http.MethodPost, a.nodes(test).JoinPath(url.PathEscape(node), "exec"), request, &output)
	return output, err
}

func (a *api) nodes(test testID) *url.URL { return a.suite.JoinPath("test", test.String(), "node") }

// startNode streams the genesis, which can have hundreds of megabytes.
func (a *api) startNode(ctx context.Context, owner testID, config nodeConfig, genesis *profile.GenesisBlock) (node startedNode, err error) {
	// Hive loses track of a client that comes up just as the request is cancelled, so a start may finish first.
	const cancelAfter = 2 * time.Second
	request, cancel := context.WithTimeout(context.WithoutCancel(ctx), startTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelAfter, cancel) })()
	body, upload := io.Pipe()
	defer body.Close()
	form := multipart.NewWriter(upload)
	go func() { upload.CloseWithError(writeNodeForm(form, config, genesis)) }()
	err = send(request, http.MethodPost, a.nodes(owner), form.FormDataContentType(), body, &node)
	return node, err
}

func writeNodeForm(form *multipart.Writer, config nodeConfig, genesis *profile.GenesisBlock) error {
	field, err := form.CreateFormField("config")
	if err != nil {
		return err
	}
	if err := json.MarshalWrite(field, config); err != nil {
		return err
	}
	// The field's name is the file's path in the container.
	file, err := form.CreateFormFile("/genesis.json", "genesis.json")
	if err != nil {
		return err
	}
	return errors.Join(json.MarshalWrite(file, genesis), form.Close())
}

// call outlasts Ctrl-C: a test whose id we never learnt could not be ended, and
// nor could its suite. Request and answer may be nil.
func call(ctx context.Context, method string, target *url.URL, request, answer any) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	var body bytes.Buffer
	if request != nil {
		if err := json.MarshalWrite(&body, request, jsontext.AllowInvalidUTF8(true)); err != nil {
			return err
		}
	}
	return send(ctx, method, target, "application/json", &body, answer)
}

func send(ctx context.Context, method string, target *url.URL, contentType string, body io.Reader, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, target.String(), body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := httpClient.Do(request)
	if err != nil {
		return fmt.Errorf("no answer from Hive: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		var failure struct {
			Error string `json:"error"`
		}
		_ = json.UnmarshalRead(response.Body, &failure) // The status alone will do.
		return fmt.Errorf("status %d from Hive: %s", response.StatusCode, failure.Error)
	}
	if answer == nil {
		answer = new(struct{})
	}
	if err := json.UnmarshalRead(response.Body, answer); err != nil {
		return fmt.Errorf("unreadable answer from Hive: %w", err)
	}
	return nil
}
