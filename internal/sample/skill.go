package sample

import (
	"crypto/sha256"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// https://modelcontextprotocol.io/extensions/skills
const (
	skillName        = "pack-a-bag"
	skillDescription = "Makes a packing list that suits the forecast. Use it when the user plans a trip to a city."
	skillURI         = "skill://" + skillName + "/SKILL.md"
	skillText        = "---\nname: " + skillName + "\ndescription: " + skillDescription + `
---

# Pack a bag

1. Get the forecast for the city, for each day of the trip.
2. List a coat if a high is below 15 °C, and an umbrella if a day is rainy.
`
)

func addSkill(s *server.MCPServer) {
	addText(s, mcp.Resource{URI: skillURI, Name: skillName, Title: "Pack a bag", Description: skillDescription, MIMEType: "text/markdown"}, skillText)
}

func (a *Account) answerSkill(request jsonrpc.Message) ljson.Value {
	skill := ljson.Value(fmt.Sprintf(`{"uri":%[1]q,"frontmatter":{"name":%q,"description":%q},"resources":[{"uri":%[1]q,"size":%[4]d,"digest":"sha256:%x"}]}`,
		skillURI, skillName, skillDescription, len(skillText), sha256.Sum256([]byte(skillText))))
	result := ljson.Value(`{"ttlMs":0,"cacheScope":"private"}`)
	switch {
	case request.Method == revision.ListSkills && request.Params.Get("cursor").Str() == "":
		return a.success("complete", result.With("skills", ljson.NewArray(skill)))
	case request.Method == revision.ListSkills:
		return jsonrpc.Failure(jsonrpc.CodeInvalidParams, "There is no such cursor.", nil)
	case request.Params.Get("uri").Is(skillURI):
		return a.success("complete", result.With("skill", skill))
	}
	return jsonrpc.Failure(jsonrpc.CodeInvalidParams, "There is no such skill.", nil)
}
