package sample

import "rocedoc/host"

func addHealth(*host.Snapshot) {}
