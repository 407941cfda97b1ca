# Findings that mcpreel accepts. --update-baseline keeps reasons, but not comments.
baseline: 1
accepted:
  - fingerprint: "3f1c9a0b5d7e2468"
    reason: "Version 2 drops it, and no caller is left."
    command: "diff"
    file: "cassettes/weather.json"
    rule: "tool-removed"
    kind: "tool"
    name: "list_cities"
    message: "the tool was removed"
  - fingerprint: "1234567890123e45"
    reason: "The upstream server is not ours."
    command: "lint"
    rule: "description-missing"
    kind: "prompt"
    name: "plan_day"
    message: "the prompt has no description"
