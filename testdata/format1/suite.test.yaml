# A suite in the first version of the format, for the sample server. Every later
# version of mcpreel must pass it unchanged.
server:
  command: mcpreel
  args: [sample-server]
timeout: 20s
vars:
  city: Lisbon
replies:
  roots: [file:///project]
tests:
  - name: echoes
    call: echo
    args: {message: hi}
    expect:
      - path: $.content[0].text
        contains: hi

  - name: lists the tools
    list: tools
    expect:
      - path: $.tools[*].name
        select: list
        contains-all: [echo, get_forecast]
      - path: $.tools[*].description
        length: {gte: 20}

  - name: forecasts for the first city
    steps:
      - call: list_cities
        save:
          first: $.structuredContent.cities[0]
      - call: get_forecast
        args: {city: "${first}", days: 2}
        within: 15s
        expect:
          - path: $.structuredContent
            subset: {city: "${city}", days: [{sky: sunny}]}
            snapshot: true
          - path: $.structuredContent.days[*].sky
            one-of: [sunny, cloudy, rainy]
          - path: $.content[0].text
            regex: ^${first}:.*°C$
            not: {icontains: error}

  - name: knows no Atlantis
    call: get_forecast
    args: {city: Atlantis}
    expect-error: tool

  - name: plans a day
    prompt: plan_day
    args: {city: "${city}"}
    expect:
      - path: $.messages[0].content.text
        starts-with: Get the forecast for Lisbon

  - name: names the skies
    fresh: true
    read: weather://skies
    expect:
      - path: $.contents[0].text
        equals: |-
          sunny
          cloudy
          rainy

  - name: has no such method
    method: weather/control
    params: {sky: sunny}
    expect-error: -32601

  - name: confirms a save
    skip: the sample server asks nothing
    call: save_city
    args: {city: Oslo}
    replies:
      elicitation: {action: accept, content: {sure: true}}
      sampling: Yes.
    expect-progress: true
    expect-notifications: [notifications/message]
