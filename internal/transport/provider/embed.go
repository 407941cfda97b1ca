package provider

import (
	"context"
	"encoding/json"
	"math"
	"net/http"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// Similarity returns the cosine of the embeddings of two texts. Anthropic's API has none.
func (m Model) Similarity(ctx context.Context, via http.RoundTripper, a, b string) (float64, error) {
	texts := []string{a, b}
	path, body, list, key := "/embeddings", object(text("model", m.Name), member("input", ljson.NewStrings(texts))), "data", "embedding"
	if m.Provider.API == Gemini {
		path, list, key = "/"+geminiName(m)+":batchEmbedContents", "embeddings", "values"
		body = object(member("requests", each(texts, func(t string) ljson.Value {
			return object(text("model", geminiName(m)), member("content", object(parts(t))))
		})))
	}
	answer, err := m.post(ctx, via, path, body)
	if err != nil {
		return 0, err
	}
	var vectors [2][]float64
	for i := range vectors {
		if json.Unmarshal(answer.Get(list).Index(i).Get(key), &vectors[i]) != nil || len(vectors[i]) != len(vectors[0]) {
			return 0, m.unreadable(answer)
		}
	}
	var both, first, second float64
	for i, x := range vectors[0] {
		y := vectors[1][i]
		both, first, second = both+x*y, first+x*x, second+y*y
	}
	if first*second == 0 {
		return 0, m.unreadable(answer)
	}
	return both / math.Sqrt(first*second), nil
}
