package engine

import (
	"context"
	"fmt"

	json "github.com/go-json-experiment/json/v1"
)

type traceKey struct{}

// WithTrace has each call under the context described to record, when it has ended.
func WithTrace(ctx context.Context, record func(text string)) context.Context {
	return context.WithValue(ctx, traceKey{}, record)
}

// trace shows the part of the result that was decoded.
func trace(ctx context.Context, method string, args []any, result any, err error) {
	record, tracing := ctx.Value(traceKey{}).(func(string))
	if !tracing {
		return
	}
	// Both have just been through JSON.
	sent, _ := json.Marshal(args)
	answer, _ := json.Marshal(result)
	if err != nil {
		answer = []byte(fromRPC(err).Error())
	}
	record(fmt.Sprintf("%s %s -> %s", method, sent, answer))
}
