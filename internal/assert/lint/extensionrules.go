package lint

import "github.com/mcpreel/mcpreel/diff/finding"

// The ids of the rules of the extensions.
const (
	taskShape       = "task-shape"
	taskCapability  = "task-capability"
	taskUnreachable = "task-unreachable"
	taskStatus      = "task-status"
	taskUnknownID   = "task-unknown-id"
	taskAdvice      = "task-advice"
	taskHeader      = "task-header"
	taskGuessable   = "task-id-guessable"
	taskExposed     = "task-exposed"

	appMeta       = "app-meta"
	appUnreadable = "app-unreadable"
	appContent    = "app-content"
	appBlocked    = "app-origin-blocked"
	appAdvice     = "app-advice"
	appPermission = "app-permission"
	appDomainOpen = "app-domain-open"

	skillMethod      = "skill-method"
	skillEntry       = "skill-entry"
	skillUnreadable  = "skill-unreadable"
	skillDigest      = "skill-digest"
	skillFrontmatter = "skill-frontmatter"
	skillDirectory   = "skill-directory"
	skillAdvice      = "skill-advice"

	probeUnfinished  = "probe-unfinished"
	contentUnchecked = "content-unchecked"
)

// resting returns a maker of rules that rest on an extension's text, or in the legacy
// era on a section of the specification, if there is one.
func resting(text, section string) func(id string, category finding.Category, level finding.Level, summary string) Rule {
	return func(id string, category finding.Category, level finding.Level, summary string) Rule {
		return Rule{ID: id, Level: level, Category: category, Summary: summary, section: section, advice: "see https://github.com/modelcontextprotocol/" + text}
	}
}

func extensionRules() []Rule {
	const protocol, security = finding.Protocol, finding.Security
	task := resting("ext-tasks/blob/main/specification/2026-07-28/tasks.md", "basic/utilities/tasks")
	app := resting("ext-apps/blob/main/specification/2026-01-26/apps.mdx", "")
	skill := resting("ext-skills/blob/main/specification/stable/skills.mdx", "")
	return []Rule{
		task(taskShape, protocol, finding.Error, "A task lacks a field, has one of the wrong type, or lacks the result, error or questions that its status calls for."),
		task(taskCapability, protocol, finding.Error, "A client that did not ask for tasks gets one, or is not refused as it must be."),
		task(taskUnreachable, protocol, finding.Error, "`tasks/get` is unknown, gets no answer or fails on a new task, or a legacy `tasks/list` leaves a running task out."),
		task(taskStatus, protocol, finding.Error, "A final status changes, or an input key is used again. A legacy task does not start as `working`, or is cancelled wrongly."),
		task(taskUnknownID, protocol, finding.Error, "`tasks/get` with an unknown id does not get -32602."),
		task(taskAdvice, protocol, finding.Warning, "Tasks break a SHOULD, or keep a field, method or capability of the other era."),
		task(taskHeader, finding.Transport, finding.Warning, "`tasks/get` with a missing or wrong `Mcp-Name` does not get 400 and -32020."),
		task(taskGuessable, security, finding.Warning, "A task's id is a number, or has fewer than 16 characters."),
		task(taskExposed, security, finding.Error, "The identity of `--other-bearer-env` can get, list or cancel another's task."),

		app(appMeta, protocol, finding.Error, "`_meta.ui` has a field of the wrong type, an unknown visibility, or a `resourceUri` that does not start with `ui://`."),
		app(appUnreadable, protocol, finding.Error, "The read of an app fails, or has no content with its URI."),
		app(appContent, protocol, finding.Error, "An app's content is no HTML, or its type is not `text/html;profile=mcp-app`."),
		app(appBlocked, protocol, finding.Warning, "A tag of an app loads from an origin that its `csp` does not declare, so a host blocks it."),
		app(appAdvice, protocol, finding.Warning, "An app has only the deprecated key, a setting that hosts don't read, another type in the list, no doctype, or a result with no `content`."),
		app(appPermission, security, finding.Warning, "An app asks for the camera, the microphone or the user's location."),
		app(appDomainOpen, security, finding.Warning, "An app's `csp` allows every host, or has an entry that is more than one origin."),

		skill(skillMethod, protocol, finding.Error, "The server declares skills and not resources, fails to list or get them, or does not answer an unknown skill or file with -32602."),
		skill(skillEntry, protocol, finding.Error, "A skill has a bad URI, name, description or metadata, or its list of files is malformed or incomplete."),
		skill(skillUnreadable, protocol, finding.Error, "A skill's file cannot be read."),
		skill(skillDigest, protocol, finding.Error, "A file does not have the digest or size that its skill lists, so a host refuses it."),
		skill(skillFrontmatter, protocol, finding.Error, "The YAML header of `SKILL.md` is missing, or differs from the entry's `frontmatter`."),
		skill(skillDirectory, protocol, finding.Error, "`resources/directory/read` fails on a folder, does not refuse a file, or does not give the direct children."),
		skill(skillAdvice, protocol, finding.Warning, "A skill repeats a name, has over 512 files or 16 MiB, or its `SKILL.md` is not `text/markdown`."),

		{ID: probeUnfinished, Category: protocol, Level: finding.Warning, Summary: "A request of lint's got no usable answer, or `--task-tool` gave no task, so some rules were not checked."},
		{ID: contentUnchecked, Category: protocol, Level: finding.Info, Summary: "An app or a skill's file is not in the recording, or is redacted there, so it was not checked."},
	}
}
