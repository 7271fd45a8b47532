package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// chromesRoles are Chrome's own words for roles that ARIA lacks, and the nearest that it has.
var chromesRoles = map[string]string{"DisclosureTriangle": "button", "DisclosureTriangleGrouped": "button", "Date": "textbox", "DateTime": "textbox", "InputTime": "textbox", "ColorWell": "textbox"}

const interactiveRoles = " button link checkbox radio switch menuitem menuitemcheckbox menuitemradio option tab treeitem textbox searchbox combobox listbox spinbutton slider "

// disagreements compares every interactive element that Chrome's accessibility tree names with what errand makes of it.
// It counts apart those that Chrome names by one character, such as "+", and errand on purpose by their title.
func (s *site) disagreements() (compared, titled int, found []string) {
	s.shows()
	var tree struct {
		Nodes []struct {
			Ignored    bool
			Role, Name struct{ Value string }
			Backend    int32 `json:"backendDOMNodeId"`
		}
	}
	if err := s.current.root.call(s.Context(), "Accessibility.getFullAXTree", nil, &tree); err != nil {
		s.Fatal(err)
	}
	for _, ax := range tree.Nodes {
		role, name := ax.Role.Value, strings.Join(strings.Fields(ax.Name.Value), " ")
		if known, ok := chromesRoles[role]; ok {
			role = known
		}
		n := s.current.page.Document.Node(ax.Backend)
		// What is missing from a DOM snapshot is inside the browser's own widgets, such as the parts of a date.
		if ax.Ignored || name == "" || !strings.Contains(interactiveRoles, " "+role+" ") || n == nil {
			continue
		}
		compared++
		ourRole, ourName := n.Role(), n.Name()
		if n.Line != nil {
			ourRole, ourName = n.Line.Role, n.Line.Name
		}
		isGlyph := len(slices.Compact([]rune(name))) == 1
		if ourRole == role && ourName != name && isGlyph && ourName == n.Attr("title") {
			titled++
		} else if ourRole != role || ourName != name {
			found = append(found, fmt.Sprintf("<%s class=%q>: Chrome has %s %q, errand %s %q", n.Tag, n.Attr("class"), role, name, ourRole, ourName))
		}
	}
	return compared, titled, found
}

func TestRolesAndNamesAgreeWithChrome(t *testing.T) {
	s := visit(t, pages{"/": `<style>.icon::before{content:"★"}</style>
		<span id="a">Billing</span><span id="b" hidden>address</span><input aria-labelledby="a b"><input aria-label="Own" title="No"><input title="Tip" placeholder="Hint"><input placeholder="Hint">
		<label>Send <input type="number" value="3" aria-label="Count"> copies <input type="checkbox"></label><label for="c">First</label><label for="c">second</label><input id="c" type="radio">
		<label>Tree <select><option>Oak<option label="Ash">x</select></label><select multiple aria-label="Many"><option>One</select><textarea aria-label="Long">text</textarea>
		<input type="submit"><input type="reset"><input type="button" value="Go"><input type="image" alt="Map"><input type="file"><input type="search" aria-label="Find">
		<input type="range" aria-label="Level"><input list="l" aria-label="City"><datalist id="l"><option>Oslo</datalist><input type="date" aria-label="Day">
		<a href="#"><img alt="Home" width="9" height="9">page</a><a href="#" title="Only title"></a><a href="#"><div>Two</div><div>blocks</div></a><a href="#">in<b>line</b></a>
		<a onclick="0">Scripted</a><a href="#" class="icon">Star</a><button><svg width="9" height="9"><title>Close</title></svg></button>
		<button>Shown<span hidden>no</span><span aria-hidden="true">no</span><span style="visibility:hidden">no</span></button><button><span aria-label="Inner">x</span> part</button>
		<a href="#" role="button">Role</a><button role="presentation">Kept</button><div role="tab" tabindex="0">Tab<br>two</div><details><summary>Open</summary></details>
		<a href="#">a<span style="display:inline-block">b</span>c</a><a href="#"><img title="Pic" width="9" height="9"></a><div role="textbox" contenteditable aria-label="Rich">x</div>`})
	compared, titled, found := s.disagreements()
	if compared < 35 || titled > 0 || len(found) > 0 {
		t.Errorf("of %d:\n%s", compared, strings.Join(found, "\n"))
	}
}

// TestAgreementOnApps measures the same on real applications. APPS names the folder in which they were started.
func TestAgreementOnApps(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(os.Getenv("APPS"), "apps.json"))
	if os.Getenv("APPS") == "" {
		t.Skip("APPS doesn't name the folder of running test applications")
	}
	type app struct {
		URL    string
		Logins []struct{ Username, Password string }
	}
	var apps struct{ Gitea, Wiki, DB app }
	if err != nil || json.Unmarshal(data, &apps) != nil {
		t.Fatal("can't read apps.json: ", err)
	}
	s := serve(t, nil).in(shared, SessionOptions{Isolated: true})
	total, byTitle, wrong, visited := 0, 0, 0, 0
	tour := func(base string, paths string) {
		for path := range strings.FieldsSeq(paths) {
			s.Navigate(t.Context(), base+path)
			compared, titled, found := s.disagreements()
			total, byTitle, wrong, visited = total+compared, byTitle+titled, wrong+len(found), visited+1
			for _, line := range found {
				t.Log(path, line)
			}
		}
	}
	signIn := func(a app, user, password string, more ...Field) {
		s.want(s.Fill(t.Context(), append(more, Field{user, a.Logins[0].Username}, Field{password, a.Logins[0].Password})), "changed")
		s.want(s.Press(t.Context(), "Enter"), "submitted")
	}
	tour(apps.Gitea.URL, "/ /explore/repos /user/login")
	signIn(apps.Gitea, "#user_name", "#password")
	tour(apps.Gitea.URL, "/ /user/settings /repo/create /maintainer")
	tour(apps.Gitea.URL+"/maintainer/storefront", "/ /issues /issues/31 /issues/new /pulls /milestones /labels /commits/branch/main /src/branch/main/config/shop.ini /_edit/main/config/shop.ini /settings")
	tour(apps.Wiki.URL+"/doku.php?", "id=start do=search&q=ribbon do=recent do=index do=login")
	signIn(apps.Wiki, "[name=u]", "[name=p]")
	tour(apps.Wiki.URL+"/doku.php?", "id=store:hours id=store:hours&do=edit id=store:returns&do=revisions id=store:returns&do=diff do=media")
	tour(apps.DB.URL, "/")
	signIn(apps.DB, "#username", "[type=password]", Field{"System", "SQLite 3"}, Field{"Database", "shop.db"})
	tour(apps.DB.URL+"/?sqlite=&username="+apps.DB.Logins[0].Username+"&db=shop.db&", "x select=orders table=orders edit=products dump=customers sql= create=coupons")
	agree := total - byTitle - wrong
	t.Logf("%d of %d elements on %d pages agree (%.2f%%), and %d more are named by their title", agree, total, visited, 100*float64(agree)/float64(total), byTitle)
	if wrong*100 > total {
		t.Fail()
	}
}
