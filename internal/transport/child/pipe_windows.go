package child

import (
	"crypto/rand"
	"os"

	"golang.org/x/sys/windows"
)

// outputPipe returns a pipe whose reads can have a deadline, since a detached
// process may hold the other end for ever. Only a named pipe allows that.
func outputPipe() (r, w *os.File, err error) {
	name := `\\.\pipe\mcpreel-` + rand.Text()
	const bufferSize = 64 << 10
	ours, err := windows.CreateNamedPipe(windows.StringToUTF16Ptr(name),
		windows.PIPE_ACCESS_INBOUND|windows.FILE_FLAG_OVERLAPPED|windows.FILE_FLAG_FIRST_PIPE_INSTANCE,
		windows.PIPE_REJECT_REMOTE_CLIENTS, 1, bufferSize, bufferSize, 0, nil)
	if err != nil {
		return nil, nil, os.NewSyscallError("CreateNamedPipe", err)
	}
	theirs, err := windows.CreateFile(windows.StringToUTF16Ptr(name), windows.GENERIC_WRITE|windows.FILE_READ_ATTRIBUTES, 0, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		windows.CloseHandle(ours)
		return nil, nil, os.NewSyscallError("CreateFile", err)
	}
	return os.NewFile(uintptr(ours), name), os.NewFile(uintptr(theirs), name), nil
}
