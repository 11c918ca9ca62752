//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestASignalLeavesTheTerminalAsItWas(t *testing.T) {
	for command, shown := range map[string]string{"--demo": "2 root causes", "watch --demo --duration 1h": "Gb/s", "learn": "Incidents"} {
		for _, signal := range []string{"TERM", "HUP", "INT"} {
			t.Run(command+"/"+signal, func(t *testing.T) {
				pidFile := filepath.Join(t.TempDir(), "pid")
				screen := start(t, `before=$(stty -g); sh -c 'echo $$ >`+pidFile+`; exec rocedoc `+command+`'; [ $? -lt 3 ] && [ "$(stty -g)" = "$before" ]`)
				screen.Expect(shown)
				if out, err := exec.Command("sh", "-c", "kill -"+signal+" $(cat "+pidFile+")").CombinedOutput(); err != nil {
					t.Fatal(err, string(out))
				}
				screen.Expect("exit 0")
				if screen.InAltScreen() {
					t.Error("the alternate screen is still on")
				}
			})
		}
	}
}

func TestSuspendGivesTheShellBackAndResumes(t *testing.T) {
	screen := start(t, "PS1='ready> ' sh -i")
	screen.Expect("ready>")
	screen.Type("rocedoc --demo\r", "2 root causes")
	screen.Type("\x1a", "Stopped")
	screen.Type("echo $((6*7))\r", "42")
	screen.Type("fg\r", "2 root causes")
	screen.Type("2", "2 GID]")
	screen.Type("q", "rocedoc: sample")
}

func TestATinyTerminalStillGivesTheVerdict(t *testing.T) {
	screen := start(t, "rocedoc --demo")
	screen.Type("4", "4 PFC/ECN]")
	screen.Resize(20, 5)
	screen.Expect("SAMPLE HOST", "failure", "Needs 40x10")
	screen.Resize(80, 24)
	screen.Expect("4 PFC/ECN]")
}

func TestAClosedPipeEndsACommandWithoutATrace(t *testing.T) {
	for _, command := range []string{"check --demo", "report --demo", "capture --demo -o -", "explain pfc"} {
		reader, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		_ = reader.Close()
		var complaints strings.Builder
		cmd := exec.Command("rocedoc", strings.Fields(command)...)
		cmd.Stdout, cmd.Stderr = writer, &complaints
		err = cmd.Run()
		_ = writer.Close()
		if err == nil || strings.Count(complaints.String(), "\n") > 1 {
			t.Errorf("%s ended with %v and said\n%s", command, err, &complaints)
		}
	}
}
