package lint

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/schema"
)

func (s *sessionLinter) checkResponse(e *cassette.Exchange) {
	at := s.about(e, e.Response)
	s.checkEnvelope(at)
	result, failure := at.get("result"), at.get("error")
	if m := jsonrpc.Split(e.Response); m.Error.Exists() != failure.value.Exists() {
		s.add(messageMalformed, at, `a response must have either "result" or "error", and has "error": null beside its result`)
		failure.value = nil
	} else if m.Result.Exists() != result.value.Exists() {
		s.add(messageMalformed, at, `a response must have either "result" or "error", and has "result": null beside its error`)
		result.value = nil
	}
	switch {
	case result.value.Exists() == failure.value.Exists():
		s.add(messageMalformed, at, `a response must have either "result" or "error"`)
	case failure.value.Exists():
		if s.checkError(failure) {
			s.checkErrorCode(e, failure)
			s.checkFailedListing(e, failure)
			s.checkExtensions(e, failure)
		}
	case s.shape(messageMalformed, result, "a result"):
		if !s.modern(e) || s.checkResultType(e, result) {
			s.checkResult(e, result)
			s.checkExtensions(e, result)
		}
	}
}

// checkError reports whether an error is well formed.
func (s *sessionLinter) checkError(at site) bool {
	if !s.shape(messageMalformed, at, "an error", must("message", ljson.String)) {
		return false
	}
	code := at.get("code")
	_, whole := code.value.Int()
	if !whole {
		s.add(messageMalformed, code, "an error's code must be an integer, and is %s", describe(code.value))
	}
	return whole
}

// checkResultType reports whether a modern result is the final one.
func (s *sessionLinter) checkResultType(e *cassette.Exchange, result site) bool {
	switch kind := result.get("resultType"); {
	case kind.value.Is("input_required"):
		s.checkInputRequired(e, result.citing("basic/patterns/mrtr#server-requirements-basic-workflow"))
		return false
	case kind.value.Kind() != ljson.String:
		s.add(resultType, kind, "a result must have a resultType, and it is %s", describe(kind.value))
	case !kind.value.Is("complete"):
		isTask := kind.value.Is("task")
		if !s.mayAnswerWith(isTask) {
			s.add(resultType, kind, "the resultType %s is not in the protocol, and the server declares no extension that has it", describe(kind.value))
		}
		if isTask {
			s.checkNewTask(e, result)
		}
		return false
	}
	if revision.IsCacheable(e.Method()) {
		ttl := result.get("ttlMs")
		if ms, whole := ttl.value.Int(); !whole || ms < 0 {
			s.add(cacheFields, ttl, "ttlMs must be an integer of 0 or more, and is %s", describe(ttl.value))
		}
		if scope := result.get("cacheScope"); !scope.value.Is("public") && !scope.value.Is("private") {
			s.add(cacheFields, scope, `cacheScope must be "public" or "private", and is %s`, describe(scope.value))
		}
	}
	return true
}

// mayAnswerWith reports whether the server may have declared the extension that
// defines a resultType: that of tasks, or for any other type one that we don't know.
func (s *sessionLinter) mayAnswerWith(task bool) bool {
	for id := range s.first.Capabilities.Get("extensions").Members() {
		if task == (id == extension.Tasks) && id != extension.Apps && id != extension.Skills {
			return true
		}
	}
	return s.first.Capabilities.Kind() != ljson.Object
}

func (s *sessionLinter) checkInputRequired(e *cassette.Exchange, result site) {
	if !revision.TakesInput(e.Method()) {
		s.add(resultType, result.get("resultType").citing("basic/patterns/mrtr#supported-requests"), "%s must not be answered with input_required", e.Method())
	}
	if !ljson.HasAny(result.value, "inputRequests", "requestState") {
		s.add(resultType, result, "an input_required result must have inputRequests or requestState")
	}
	s.checkInputRequests(resultType, e, result.get("inputRequests"))
}

func (s *sessionLinter) checkInputRequests(rule string, e *cassette.Exchange, requests site) {
	for key, request := range requests.value.Members() {
		at := requests.member(key, request)
		s.oneOf(rule, at.get("method"), "the method of an input request", revision.Elicit, revision.CreateMessage, revision.ListRoots)
		s.checkQuestion(at, e.Params().Get("_meta", revision.MetaClientCapabilities))
	}
}

func (s *sessionLinter) checkResult(e *cassette.Exchange, result site) {
	switch method := e.Method(); method {
	case revision.Initialize, revision.Discover:
		s.checkHandshake(e, result)
	case revision.CallTool:
		if !result.value.Get("task").Exists() {
			s.checkToolResult(result.citing("server/tools#tool-result"))
		} else if result.modern() && !result.value.Get("content").Exists() {
			s.add(taskShape, result.get("task"), `in this revision a task's fields stand in the result itself, beside "resultType": "task"`)
		} else if !result.value.Get("content").Exists() || e.Params().Get("task").Exists() && !result.modern() {
			s.checkNewTask(e, result.get("task"))
		}
	case revision.GetPrompt:
		result = result.citing("server/prompts#promptmessage")
		s.shape(resultShape, result, "the result", must("messages", ljson.Array), may("description", ljson.String))
		for _, m := range result.get("messages").elements() {
			if s.shape(resultShape, m, "a message", must("role", ljson.String)) {
				s.oneOf(resultShape, m.get("role"), "the role", "user", "assistant")
				s.checkContent(m.get("content"))
			}
		}
	case revision.ReadResource:
		result = result.citing("server/resources#resource-contents")
		s.shape(resultShape, result, "the result", must("contents", ljson.Array))
		for _, contents := range result.get("contents").elements() {
			s.checkResourceContents(contents)
		}
	case revision.Complete:
		s.shape(resultShape, result.citing("server/utilities/completion#completion-results").get("completion"), "the completion", must("values", ljson.Array))
	default:
		if i := slices.IndexFunc(revision.Listings[:], func(l revision.Listing) bool { return l.Method == method }); i >= 0 {
			s.checkPage(i, e, result)
		}
	}
}

func (s *sessionLinter) checkToolResult(result site) {
	s.shape(resultShape, result, "the result", must("content", ljson.Array), may("isError", ljson.Bool))
	if !result.modern() {
		s.shape(resultShape, result, "the result", may("structuredContent", ljson.Object))
	}
	for _, block := range result.get("content").elements() {
		s.checkContent(block)
	}
	if result.value.Get("isError").True() {
		return
	}
	if s.entries[0] == nil {
		s.entries[0] = byName(s.best.Tools.Entries)
	}
	declared := s.entries[0][result.name].Get("outputSchema")
	if declared.Kind() != ljson.Object || result.revision != "" && result.revision < revision.V20250618 {
		return
	}
	structured := result.get("structuredContent").citing("")
	if !structured.value.Exists() {
		s.add(outputMismatch, structured, "the tool declares an outputSchema, and its result has no structuredContent")
		return
	}
	if c := s.compile(declared, result.revision); c.err == nil {
		problems, _ := errors.AsType[schema.Invalid](c.schema.Validate(structured.value))
		for _, p := range problems {
			if at := structured.pointer(p.Path); !standsIn(at.value.Str()) {
				s.add(outputMismatch, at, "the result breaks the tool's outputSchema: %s", p.Message)
				break
			}
		}
	}
}

// standsIn reports whether the recorder replaced some of a text, which then says
// nothing about the server.
func standsIn(text string) bool {
	return strings.Contains(text, "<redacted:") || strings.Contains(text, "<var:")
}

func (s *sessionLinter) checkContent(block site) {
	if !s.shape(resultShape, block, "a content block", must("type", ljson.String)) {
		return
	}
	switch block.value.Get("type").Str() {
	case "text":
		s.shape(resultShape, block, "a text block", must("text", ljson.String))
	case "image", "audio":
		s.shape(resultShape, block, "a media block", must("data", ljson.String), must("mimeType", ljson.String))
		s.checkBase64(block.get("data"))
	case "resource_link":
		s.shape(resultShape, block, "a resource link", must("uri", ljson.String), must("name", ljson.String))
	case "resource":
		s.checkResourceContents(block.get("resource"))
	default:
		s.oneOf(resultShape, block.get("type"), "the type of a content block", "text", "image", "audio", "resource_link", "resource")
	}
}

func (s *sessionLinter) checkResourceContents(at site) {
	if !s.shape(resultShape, at, "a resource's contents", must("uri", ljson.String), may("text", ljson.String), may("blob", ljson.String)) {
		return
	}
	if !ljson.HasAny(at.value, "text", "blob") {
		s.add(resultShape, at, `a resource's contents must have "text" or "blob"`)
	}
	s.checkBase64(at.get("blob"))
}

func (s *sessionLinter) checkBase64(at site) {
	text := at.value.Str()
	if _, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n")); err != nil && !standsIn(text) {
		s.add(resultShape, at, "binary data must be in base64, and is %s", describe(at.value))
	}
}
