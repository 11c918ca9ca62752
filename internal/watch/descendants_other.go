//go:build !linux

package watch

import "syscall"

type descendants struct{}

func trackDescendants() descendants { return descendants{} }

func (descendants) signal(syscall.Signal) bool { return false }
