package devp2p

import (
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/rlp"
)

// WatchBody calls asked for each request that is answered with the block's body.
func WatchBody(block *Block, asked func()) Middleware {
	return onBody(block, func(reply *Reply, _ int) (*Reply, error) {
		asked()
		return reply, nil
	})
}

// WithholdBody answers as a peer that lacks the block's body.
func WithholdBody(block *Block) Middleware {
	return onBody(block, func(reply *Reply, at int) (*Reply, error) {
		var list listResponse
		if err := rlp.DecodeBytes(reply.Data, &list); err != nil {
			return nil, err
		}
		served := reply.Bodies[:at]
		shorter, err := newReply(&listResponse{list.ID, list.Items[:at]}, "GetBlockBodies: served %s, and withheld %s", describe(served), block)
		shorter.Bodies = served
		return shorter, err
	})
}

// DelayBody holds back each reply that has the block's body.
func DelayBody(block *Block, delay time.Duration) Middleware {
	return onBody(block, func(reply *Reply, _ int) (*Reply, error) {
		reply.Delay = delay
		return reply, nil
	})
}

func onBody(block *Block, handle func(reply *Reply, at int) (*Reply, error)) Middleware {
	return func(next Handler) Handler {
		return func(request Message) (*Reply, error) {
			reply, err := next(request)
			if reply != nil {
				if at := slices.Index(reply.Bodies, block); at >= 0 {
					return handle(reply, at)
				}
			}
			return reply, err
		}
	}
}
