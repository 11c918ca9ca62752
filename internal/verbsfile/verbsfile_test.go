package verbsfile

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"rocedoc/host"
)

func installed(t testing.TB, name string) []byte {
	t.Helper()
	paths, _ := filepath.Glob("/usr/lib/*-linux-gnu/libibverbs/lib" + name + "-rdmav*.so")
	if len(paths) == 0 {
		return nil
	}
	data, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// The ranges are those in rdma-core's source.
func TestTheInstalledProvidersShowTheirABIs(t *testing.T) {
	for name, want := range map[string]host.ABIRange{
		"mlx5": {Min: 1, Max: 1}, "mlx4": {Min: 2, Max: 4}, "bnxt_re": {Min: 1, Max: 1}, "irdma": {Min: 0, Max: 5}, "qedr": {Min: 8, Max: 8},
		"hns": {Min: 0, Max: math.MaxInt32}, "erdma": {Min: 0, Max: 1}, "mana": {Min: 1, Max: 1}, "rxe": {Min: 1, Max: 2}, "efa": {Min: 1, Max: 1}, "siw": {Min: 1, Max: 1},
	} {
		t.Run(name, func(t *testing.T) {
			data := installed(t, name)
			if data == nil {
				t.Skip("not installed")
			}
			if got, err := ABIs(data, name); got != want || err != nil {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
			if _, err := ABIs(data, "another"); err == nil {
				t.Error("found a table for another name")
			}
		})
	}
}

func TestInterface(t *testing.T) {
	for text, want := range map[string]int{"\x00IBVERBS_1.14\x00IBVERBS_PRIVATE_34\x00": 34, "\x00IBVERBS_1.1\x00": 0} {
		if got := Interface([]byte(text)); got != want {
			t.Errorf("%q: got %d", text, got)
		}
	}
}

func FuzzABIs(f *testing.F) {
	f.Add([]byte("\x7fELF\x02\x01\x01"))
	f.Add(installed(f, "rxe"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := ABIs(data, "rxe"); err == nil && got.Min > got.Max {
			t.Errorf("%+v", got)
		}
	})
}
