// Package tokens estimates what text costs a model.
package tokens

import "github.com/mcpreel/mcpreel/internal/ljson"

// bytesPerToken is the rule of thumb behind every estimate.
const bytesPerToken = 4

// OfBytes returns the tokens in that many bytes of text or compact JSON.
func OfBytes(bytes int) int { return (bytes + bytesPerToken - 1) / bytesPerToken }

// ToolBytes measures a tool's definition, less what is meant for the host and
// not for its model.
func ToolBytes(definition ljson.Value) int {
	return len(definition.Without("icons", "_meta", "outputSchema").Compact())
}

// OfTool returns what a tool's definition costs in every request to the model.
func OfTool(definition ljson.Value) int { return OfBytes(ToolBytes(definition)) }
