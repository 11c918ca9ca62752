//go:build !linux

package watch

import "syscall"

func adoptOrphans() {}

func signalDescendants(syscall.Signal) bool { return false }
