package extract

import (
	"strconv"
	"strings"
)

const (
	leapYear = `(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)`
	date     = `(\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|` + leapYear + `-02-29)`
	clock    = `([01]\d|2[0-3]):[0-5]\d`
	mailWord = `[^\s@<>()\[\],;:\\".]+`
)

// formats are those that are enforced. The validator ignores format, but as a pattern one holds through every $ref and anyOf.
var formats = []struct{ name, pattern, meaning string }{
	{"date", `^` + date + `$`, "a date; rewrite it like 2027-03-01"},
	{"date-time", `^` + date + `T` + clock + `:[0-5]\d(\.\d+)?(Z|[+-]` + clock + `)$`, "a time with its offset; rewrite it like 2027-03-01T09:30:00+01:00"},
	{"email", `^` + mailWord + `(\.` + mailWord + `)*@[\pL\pN-]+(\.[\pL\pN-]+)+$`, "a bare email address, like ada@example.com"},
	{"uri", `^[A-Za-z][A-Za-z0-9+.-]*:[^\s<>"]+$`, "a whole address, like https://example.com/page"},
}

// withFormats copies a schema, and adds a pattern for each format.
func withFormats(root *object) *object {
	root = clone(root).(*object)
	for _, node := range everySchema(root) {
		for _, format := range formats {
			if demands, isList := node.get("allOf").([]any); node.get("format") == format.name && (isList || node.get("allOf") == nil) {
				node.set("allOf", append(demands, objectOf("pattern", format.pattern)))
			}
		}
	}
	return root
}

// explainFormat ends the validator's complaint at a format's pattern, if it has one, and puts words in its place.
func explainFormat(complaint string) string {
	for _, format := range formats {
		if before, _, found := strings.Cut(complaint, "does not match regular expression "+strconv.Quote(format.pattern)); found {
			return strings.Replace(before, "/allOf/0: pattern:", ":", 1) + "is not " + format.meaning
		}
	}
	return complaint
}
