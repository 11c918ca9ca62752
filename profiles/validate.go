package profiles

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"rocedoc/host"
)

// problems gathers what is wrong with one file, so that a person sees all of it at once.
type problems struct {
	file *file
	list []error
}

func (p *problems) require(holds bool, word, problem string) {
	if !holds {
		p.list = append(p.list, p.file.errorAt(word, problem))
	}
}

func (f *file) validate(profile, generic *Profile) []error {
	found := &problems{file: f}
	for _, key := range f.meta.Undecoded() {
		found.require(false, key[len(key)-1], fmt.Sprintf("unknown key %q", key.String()))
	}
	found.settings(profile)
	for _, meaning := range slices.Sorted(maps.Keys(profile.Counters)) {
		found.counters(meaning, profile.Counters[meaning])
	}
	for _, name := range slices.Sorted(maps.Keys(profile.Fixes)) {
		if f.defines("fix", string(name)) {
			_, known := generic.Fixes[name]
			found.require(known, "fix."+string(name), fmt.Sprintf("no check asks for a fix named %q", name))
			found.fix(name, profile.Fixes[name])
		}
	}
	return found.list
}

func (p *problems) settings(profile *Profile) {
	match, limits := profile.Match, profile.Thresholds
	p.require(slices.Contains([]Kind{KindNIC, KindSoftware, KindGPU}, match.Kind), "kind", `kind must be "nic", "software" or "gpu"`)
	p.require(profile.Name == genericName || match.Kind == KindSoftware || match.Vendor != 0 || len(match.Drivers) > 0,
		"name", "this profile would match nothing: give [match] a vendor or drivers, or use a built-in profile's name")
	p.require(len(match.Models) == 0 || match.Vendor != 0, "models", "models need a vendor")
	p.require(profile.Stack.MTUOverhead >= 0 && profile.Stack.MTUOverhead <= 256, "mtu_overhead", "mtu_overhead must be from 0 to 256")
	p.require(profile.QoS.DSCP >= 0 && profile.QoS.DSCP <= 63, "dscp", "dscp must be from 0 to 63: the traffic class divided by 4")
	p.require(profile.QoS.Priority >= 0 && profile.QoS.Priority <= 7, "priority", "priority must be from 0 to 7")
	p.require(limits.MinGbps >= 0, "min_gbps", "min_gbps cannot be negative")
	p.require(max(limits.MemlockMiB, limits.JobMemlockMiB) < 1<<40, "memlock_mib", "a memlock threshold is in MiB, and this one is beyond any machine")
	p.require(0 <= limits.LossWarnPPM && limits.LossWarnPPM <= limits.LossFailPPM, "loss_", "loss_warn_ppm must be from 0 to loss_fail_ppm")
	p.require(limits.RetransmitWarnPPM >= 0, "retransmit_warn_ppm", "retransmit_warn_ppm cannot be negative")
	p.require(0 <= limits.PauseWarnPercent && limits.PauseWarnPercent <= limits.PauseFailPercent && limits.PauseFailPercent <= 100,
		"pause_", "pause_warn_percent and pause_fail_percent must rise in that order, from 0 to 100")
	p.require(0 <= limits.MarkedWarnPercent && limits.MarkedWarnPercent <= 100, "marked_warn_percent", "marked_warn_percent must be from 0 to 100")
	p.require(0 <= limits.MinFairness && limits.MinFairness <= 1, "min_fairness", "min_fairness must be from 0 to 1")
	p.require(limits.IncastTailFactor >= 1, "incast_tail_factor", "incast_tail_factor must be at least 1")
	p.require(limits.LinkErrors >= 1, "link_errors", "link_errors must be at least 1")
}

func (p *problems) counters(meaning host.Meaning, aliases []Counter) {
	key := string(meaning)
	p.require(slices.Contains(host.Meanings(), meaning), key, fmt.Sprintf("unknown counter meaning %q", key))
	for _, counter := range aliases {
		p.require(slices.Contains([]CounterSource{HardwareCounters, PortCounters, EthtoolCounters}, counter.From),
			key, key+`: from must be "hw_counters", "counters" or "ethtool"`)
		p.require(len(counter.Names) > 0, key, key+": names is empty")
		p.require(counter.Bits >= 0 && counter.Bits <= 64, key, key+": bits must be from 1 to 64")
		for _, name := range counter.Names {
			p.require(!strings.Contains(name, "/"), name, key+": a counter name cannot hold a slash")
			p.require(!strings.ContainsAny(strings.ReplaceAll(name, "{priority}", ""), "{}"), name,
				key+": {priority} is the only placeholder in a counter name")
		}
	}
}

func (p *problems) fix(name FixName, fix Fix) {
	p.require(fix.Action != "" && fix.Risk != "", "fix."+string(name), fmt.Sprintf("fix %q needs both action and risk", name))
	for _, text := range append([]string{fix.Action, fix.Risk, fix.Persist, fix.Ask}, fix.Commands...) {
		replacePlaceholders(text, func(placeholder string) string {
			if _, known := (Values{}).lookup(placeholder); !known {
				p.require(false, "{"+placeholder+"}", fmt.Sprintf("unknown placeholder {%s}", placeholder))
			}
			return ""
		})
	}
	for _, command := range fix.Commands {
		p.require(!quotesPlaceholder(command), "fix."+string(name),
			fmt.Sprintf("fix %q has a placeholder inside quotes; leave it bare, since its value is quoted for you", name))
	}
}

// quotesPlaceholder finds the one way in which a profile could undo the quoting of a host's names.
func quotesPlaceholder(command string) bool {
	var open rune
	for _, r := range replacePlaceholders(command, func(string) string { return "\x00" }) {
		switch {
		case r == 0 && open != 0:
			return true
		case r == open:
			open = 0
		case open == 0 && (r == '\'' || r == '"'):
			open = r
		}
	}
	return false
}
