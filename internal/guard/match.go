package guard

import "context"

// Hosts is a list of host patterns, for the rules that other packages keep.
type Hosts struct{ list hosts }

// ParseHosts reads patterns such as example.com, example.com:8080 and *.example.com. An error names the setting.
func ParseHosts(setting string, entries ...string) (Hosts, error) {
	list, err := parseHosts(setting, entries)
	return Hosts{list}, err
}

// Match reports whether a web address is on one of the hosts.
func (h Hosts) Match(rawURL string) bool {
	at, ok := hostOf(rawURL)
	return ok && h.list.match(at)
}

// HostOf names the host of a web address as --allow takes it, or gives "".
func HostOf(rawURL string) string {
	h, _ := hostOf(rawURL)
	return h.short()
}

type approverKey struct{}

// WithApprover names who is asked about the writes of one call, where that differs from call to call.
func WithApprover(ctx context.Context, approver Approver) context.Context {
	return context.WithValue(ctx, approverKey{}, approver)
}

// ApproverOf gives the approver of a call, or nil.
func ApproverOf(ctx context.Context) Approver {
	approver, _ := ctx.Value(approverKey{}).(Approver)
	return approver
}
