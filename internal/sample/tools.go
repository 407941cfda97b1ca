package sample

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

var (
	cities = [...]string{"Lisbon", "Oslo", "Tokyo"}
	highs  = [...]int{22, 9, 17} // in °C, by city
	skies  = [...]string{"sunny", "cloudy", "rainy"}
)

const (
	noArguments = `{"type":"object","properties":{},"additionalProperties":false}`
	city        = `"city":{"type":"string","description":"The name of a city.","examples":["Lisbon"]}`
	cityList    = `{"type":"object","properties":{
		"cities":{"type":"array","items":{"type":"string"},"description":"The names of the cities."}},"required":["cities"]}`
	message = `{"type":"object","properties":{
		"message":{"type":"string","description":"Any text.","examples":["hi"]}},"required":["message"]}`

	forecastInput1 = `{"type":"object","properties":{` + city + `,
		"days":{"type":"integer","minimum":1,"maximum":7,"description":"How many days to cover, from today."}},"required":["city"]}`
	forecastInput2 = `{"type":"object","properties":{` + city + `,
		"days":{"type":"string","description":"How many days to cover, from today."},
		"units":{"type":"string","enum":["celsius","fahrenheit"],"description":"The scale of the temperatures."}},"required":["city","units"]}`
	forecastOutput = `{"type":"object","properties":{
		"city":{"type":"string","description":"The city that the forecast is for."},
		"days":{"type":"array","description":"One entry for each day, today first.","items":{"type":"object","properties":{
			"sky":{"type":"string","enum":["sunny","cloudy","rainy"],"description":"The sky for most of the day."},
			"high":{"type":"integer","description":"The highest temperature."}},"required":["sky","high"]}}},"required":["city","days"]}`
)

func tools(version int) []server.ServerTool {
	listName, forecastInput := "list_cities", forecastInput1
	saveDescription := "Adds a city to the saved cities, and returns them all."
	if version == 2 {
		listName, forecastInput = "get_cities", forecastInput2
		saveDescription = "Adds a city to the saved cities, which the whole team can see, and returns them all."
	}
	save := tool("save_city", "Save a city", saveDescription, `{"type":"object","properties":{`+city+`},"required":["city"]}`, cityList)
	save.Annotations.ReadOnlyHint = new(false)
	return []server.ServerTool{
		{Tool: tool("echo", "Echo", "Returns the message that it is given, to check the connection.", message, message), Handler: echo},
		{Tool: tool(listName, "List cities", "Lists the cities that there is a forecast for.", noArguments, cityList), Handler: listCities},
		{Tool: tool("get_forecast", "Get a forecast", "Gives the sky and the highest temperature in a city, day by day.", forecastInput, forecastOutput), Handler: forecast},
		{Tool: save, Handler: new(savedCities).add},
	}
}

// tool returns a tool that is marked read-only.
func tool(name, title, description, input, output string) mcp.Tool {
	t := mcp.NewToolWithRawSchema(name, description, json.RawMessage(input))
	t.Title, t.RawOutputSchema = title, json.RawMessage(output)
	t.Annotations = mcp.ToolAnnotation{ReadOnlyHint: new(true), DestructiveHint: new(false), IdempotentHint: new(true), OpenWorldHint: new(false)}
	return t
}

func echo(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	text := request.GetString("message", "")
	return mcp.NewToolResultStructured(map[string]string{"message": text}, text), nil
}

func listCities(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return citiesResult(cities[:]), nil
}

func citiesResult(names []string) *mcp.CallToolResult {
	return mcp.NewToolResultStructured(map[string][]string{"cities": names}, strings.Join(names, ", "))
}

func unknownCity(name string) *mcp.CallToolResult {
	return mcp.NewToolResultErrorf("There is no forecast for %q. Try %s.", name, strings.Join(cities[:], ", "))
}

type day struct {
	Sky  string `json:"sky"`
	High int    `json:"high"`
}

type outlook struct {
	City string `json:"city"`
	Days []day  `json:"days"`
}

func forecast(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	result := outlook{City: request.GetString("city", "")}
	at := slices.Index(cities[:], result.City)
	if at < 0 {
		return unknownCity(result.City), nil
	}
	var words []string
	for i := range min(max(request.GetInt("days", 1), 1), 7) {
		weather := (at + i) % len(skies)
		d, unit := day{skies[weather], highs[at] - 2*weather}, "°C"
		if request.GetString("units", "") == "fahrenheit" {
			d.High, unit = d.High*9/5+32, "°F"
		}
		result.Days = append(result.Days, d)
		words = append(words, fmt.Sprintf("%s, %d %s", d.Sky, d.High, unit))
	}
	return mcp.NewToolResultStructured(result, result.City+": "+strings.Join(words, "; then ")), nil
}

// savedCities is the server's only state, which lasts as long as the process.
type savedCities struct {
	mu    sync.Mutex
	names []string
}

func (s *savedCities) add(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	name := request.GetString("city", "")
	if !slices.Contains(cities[:], name) {
		return unknownCity(name), nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.names, name) {
		s.names = append(s.names, name)
	}
	return citiesResult(slices.Clone(s.names)), nil
}
