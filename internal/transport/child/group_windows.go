package child

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

const defaultPath = "."

func isPathVariable(name string) bool { return strings.EqualFold(name, "PATH") }

// lookInterval is how often a job is searched for detached processes.
const lookInterval = time.Second

// group is a job object. Windows kills its processes when our handle closes,
// also if we are killed ourselves, except while one of them is detached.
type group struct {
	server uintptr // its process id

	mu    sync.Mutex
	job   windows.Handle // 0 once closed
	timer *time.Timer
}

func killOnClose(job windows.Handle, kill bool) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	if limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK; kill {
		limits.BasicLimitInformation.LimitFlags |= windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	}
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	err = killOnClose(job, true)
	// The server starts suspended, so that it is in the job before it can start
	// anything itself.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED, HideWindow: true}
	if ext := strings.ToLower(filepath.Ext(cmd.Path)); ext == ".cmd" || ext == ".bat" {
		cmd.SysProcAttr.CmdLine = batchCommandLine(cmd.Path, cmd.Args[1:])
		cmd.Path = cmp.Or(os.Getenv("ComSpec"), `C:\Windows\System32\cmd.exe`)
	}
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		if err = enlist(job, cmd.Process.Pid); err != nil {
			cmd.Process.Kill()
			cmd.Wait()
		}
	}
	if err != nil {
		windows.CloseHandle(job)
		return nil, err
	}
	g := &group{job: job, server: uintptr(cmd.Process.Pid)}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.timer = time.AfterFunc(lookInterval, g.spareDetached)
	return g, nil
}

// spareDetached keeps our own death from taking a browser with it. The server
// then only gets the end of its input.
func (g *group) spareDetached() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.job != 0 {
		killOnClose(g.job, !g.eachMember(func(*member) {}))
		g.timer.Reset(lookInterval)
	}
}

// enlist puts a suspended process into the job and lets it run.
func enlist(job windows.Handle, pid int) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// signal can only kill: Windows has no other signal for a process.
func (g *group) signal(sig os.Signal) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if sig != os.Kill || g.job == 0 {
		return false
	}
	spared := g.eachMember(func(m *member) {
		if !m.detached {
			windows.TerminateProcess(m.handle, 1)
		}
	})
	if killOnClose(g.job, !spared); !spared {
		windows.TerminateJobObject(g.job, 1) // also what was started meanwhile
	}
	return true
}

// finish ends what is left of the job after the server.
func (g *group) finish(time.Duration) {
	g.signal(os.Kill)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.timer.Stop()
	windows.CloseHandle(g.job)
	g.job = 0
}

func exitOf(state *os.ProcessState) Exit { return Exit{Status: state.ExitCode()} }
