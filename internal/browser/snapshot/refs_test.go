package snapshot

import "testing"

func TestARefLastsAsLongAsItsElementIsTheSame(t *testing.T) {
	tab := newTab(t)
	tab.look(`<button node="1">Save</button>`)
	ref := tab.ref("Save")
	if tab.look(`<p>New</p><button node="1" disabled>Save</button>`).Ref(ref) == nil {
		t.Error("a change of state ended the ref")
	}
	tab.look(`<button node="1" hidden>Save</button>`)
	if _, hidden, _ := tab.refs.Was(ref); !hidden {
		t.Error("a hidden element lost its ref")
	}
	if tab.look(`<button node="1">Delete</button>`).Ref(ref) != nil {
		t.Error("the ref outlived its name")
	}
	former, hidden, known := tab.refs.Was(ref)
	if former.Label() != `button "Save"` || hidden || !known {
		t.Errorf("was %v, hidden %t, known %t", former, hidden, known)
	}
}

func TestARecycledNodeLosesItsRef(t *testing.T) {
	list := func(first, second string) string {
		return `<ul><li>` + first + ` <button node="1">Drop</button><li>` + second + ` <button node="2">Drop</button></ul>`
	}
	for _, rows := range [][2]string{{"Ash", "Oak"}, {"Elm", "Fir"}, {"Elm", "Ash"}} {
		tab := newTab(t)
		tab.look(list("Oak", "Ash"))
		oak := tab.ref("Drop", "Oak")
		if line := tab.look(list(rows[0], rows[1])).Ref(oak); line != nil && line.Near != "Oak" {
			t.Errorf("with %v, Oak's ref is now %s", rows, line)
		}
	}
}

func TestAShownPasswordStaysMasked(t *testing.T) {
	tab := newTab(t)
	tab.look(`<input node="1" type="password" aria-label="Key" value="s3cret">`)
	same(t, tab.look(`<input node="1" aria-label="Key" value="s3cret">`).Render(View{}), `[e] textbox "Key" value="•••"`)
}

func TestNoRefIsIssuedTwice(t *testing.T) {
	var issuer Issuer
	seen := map[int32]bool{}
	for range 1000 {
		number, ok := issuer.issue(Key{}, "button", "Save")
		if !ok || seen[number] {
			t.Fatalf("issued %d again", number)
		}
		seen[number] = true
		issuer.live.remove(number)
	}
}
