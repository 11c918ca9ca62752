package watch

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// descendants are the processes that this one starts from now on, and theirs.
type descendants struct {
	// inherited are the children of the shell that became this process, such as the tee in "> >(tee log)".
	inherited []int
}

// trackDescendants also keeps a process whose parent has ended among them.
func trackDescendants() descendants {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return descendants{childrenByParent()[os.Getpid()]}
}

// signal reports whether it found any. Without /proc it finds none.
func (d descendants) signal(signal syscall.Signal) bool {
	children := childrenByParent()
	found := slices.DeleteFunc(children[os.Getpid()], func(pid int) bool { return slices.Contains(d.inherited, pid) })
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i])
	}
	for _, pid := range found {
		_ = syscall.Kill(pid, signal)
	}
	return len(found) > 0
}

func childrenByParent() map[int][]int {
	// The /proc of another PID namespace would name strangers by our numbers.
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return nil
	}
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The line is "PID (NAME) STATE PARENT ...", and the name may hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		var state string
		var parent int
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent); err == nil && state != "Z" {
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}
