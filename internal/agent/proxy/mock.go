package proxy

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
)

// MockText is all that a mock ever says.
const MockText = "This is a mock answer. No model was asked."

const (
	mockMessage = `{"id":"msg_mock","type":"message","role":"assistant","model":MODEL,"content":[{"type":"text","text":TEXT}],` +
		`"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":0,"output_tokens":0}}`
	mockMessageStream = `event: message_start
data: {"type":"message_start","message":{"id":"msg_mock","type":"message","role":"assistant","model":MODEL,"content":[],"usage":{"input_tokens":0,"output_tokens":0}}}

event: content_block_start
data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}

event: content_block_delta
data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":TEXT}}

event: content_block_stop
data: {"type":"content_block_stop","index":0}

event: message_delta
data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":0}}

event: message_stop
data: {"type":"message_stop"}

`
	mockChat = `{"id":"chatcmpl-mock","object":"chat.completion","created":0,"model":MODEL,"choices":[{"index":0,` +
		`"message":{"role":"assistant","content":TEXT},"finish_reason":"stop"}],"usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}`
	mockChatStream = `data: {"id":"chatcmpl-mock","object":"chat.completion.chunk","created":0,"model":MODEL,"choices":[{"index":0,"delta":{"role":"assistant","content":TEXT},"finish_reason":"stop"}]}

data: [DONE]

`
)

func mock(w http.ResponseWriter, m Model, stream bool) {
	kind, answers := "application/json", map[API]string{Messages: mockMessage, Chat: mockChat}
	if stream {
		kind, answers = "text/event-stream", map[API]string{Messages: mockMessageStream, Chat: mockChatStream}
	}
	w.Header().Set("Content-Type", kind)
	fill := strings.NewReplacer("MODEL", string(evidence.StringValue(m.Name)), "TEXT", fmt.Sprintf("%q", MockText))
	_, _ = io.WriteString(w, fill.Replace(answers[m.API])) // a caller that has left needs no answer
}
