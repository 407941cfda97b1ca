package matcher

import (
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// Output returns a function that says what is wrong with a result under the outputSchema
// in a tool's definition, or "". Like the TypeScript SDK's client, it asserts formats,
// lets only an error go without structuredContent, and checks an error's if it has any.
func Output(definition ljson.Value) func(result ljson.Value) string {
	declared := definition.Get("outputSchema")
	compile := sync.OnceValues(func() (*schema.Schema, error) { return schema.Compile(declared, schema.Options{AssertFormats: true}) })
	return func(result ljson.Value) string {
		content := result.Get("structuredContent")
		if declared.Kind() <= ljson.Null || !content.Exists() && result.Get("isError").True() {
			return ""
		}
		output, err := compile()
		if err != nil {
			return "the tool's outputSchema cannot be used: " + err.Error()
		}
		if !content.Exists() {
			return "the tool has an outputSchema, and the result has no structuredContent"
		}
		if err := output.Validate(content); err != nil {
			return "$.structuredContent breaks the tool's outputSchema: " + err.Error()
		}
		return ""
	}
}
