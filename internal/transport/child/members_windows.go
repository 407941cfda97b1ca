package child

import (
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// maxMembers is how many processes of a job are looked at.
const maxMembers = 1024

// member is a process in a server's job.
type member struct {
	handle windows.Handle
	parent uintptr
	// detached is set for a process that has no console, as one with windows or
	// one started with DETACHED_PROCESS, and for what such a process started.
	// On Unix these leave the process group.
	detached bool
}

// eachMember visits the running processes of the job, and reports whether any
// is detached.
func (g *group) eachMember(visit func(*member)) (anyDetached bool) {
	var list struct {
		assigned, count uint32
		ids             [maxMembers]uintptr
	}
	windows.QueryInformationJobObject(g.job, windows.JobObjectBasicProcessIdList, uintptr(unsafe.Pointer(&list)), uint32(unsafe.Sizeof(list)), nil)
	members := map[uintptr]*member{}
	for _, id := range list.ids[:min(list.count, maxMembers)] {
		handle, err := windows.OpenProcess(windows.PROCESS_QUERY_INFORMATION|windows.PROCESS_VM_READ|windows.PROCESS_TERMINATE, false, uint32(id))
		if err != nil {
			continue
		}
		defer windows.CloseHandle(handle)
		parent, noConsole := inspect(handle)
		members[id] = &member{handle, parent, noConsole && id != g.server && !isConsoleHost(handle)}
	}
	for spread := true; spread; {
		spread = false
		for id, m := range members {
			if parent := members[m.parent]; parent != nil && parent.detached && !m.detached && id != g.server {
				m.detached, spread = true, true
			}
		}
	}
	for _, m := range members {
		anyDetached = anyDetached || m.detached
		visit(m)
	}
	return anyDetached
}

// inspect returns a process's parent, and whether it is known to have no console.
func inspect(process windows.Handle) (parent uintptr, noConsole bool) {
	// PROCESS_BASIC_INFORMATION, with the other process's address as a number.
	var info struct{ _, environmentBlock, _, _, _, parent uintptr }
	if windows.NtQueryInformationProcess(process, windows.ProcessBasicInformation, unsafe.Pointer(&info), uint32(unsafe.Sizeof(info)), nil) != nil {
		return 0, false
	}
	read := func(address uintptr) (word uintptr, ok bool) {
		err := windows.ReadProcessMemory(process, address, (*byte)(unsafe.Pointer(&word)), unsafe.Sizeof(word), nil)
		return word, err == nil
	}
	parameters, _ := read(info.environmentBlock + unsafe.Offsetof(windows.PEB{}.ProcessParameters))
	console, ok := read(parameters + unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.ConsoleHandle))
	return info.parent, ok && (console == 0 || windows.Handle(console) == windows.InvalidHandle)
}

// isConsoleHost knows the process that Windows starts to be another's console.
func isConsoleHost(process windows.Handle) bool {
	var name [windows.MAX_PATH]uint16
	size := uint32(len(name))
	windows.QueryFullProcessImageName(process, 0, &name[0], &size)
	return strings.EqualFold(filepath.Base(windows.UTF16ToString(name[:])), "conhost.exe")
}
