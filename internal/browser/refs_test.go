package browser

import (
	"slices"
	"strings"
	"testing"

	"github.com/errand/errand/internal/browser/aim"
)

func TestRefsStayWithTheirNodes(t *testing.T) {
	s := visit(t, pages{"/": `<input id="a" aria-label="A" onfocus="this.insertAdjacentHTML('afterend', '<a href=#>Help</a>')"><p>City <input id="b"></p>
		<button onclick="$('m').hidden = !$('m').hidden">Menu</button><div id="m"><button onclick="say('item')">Item</button></div>`})
	a, b, item := s.ref(`textbox "A"`), s.ref(`textbox "City"`), s.ref(`button "Item"`)
	s.want(s.Fill(t.Context(), []Field{{a, "1"}, {b, "2"}}), "changed", "["+a+`] textbox "A" value="1"`, "["+b+`] textbox "City" value="2"`)
	s.click("Menu", "changed", `- button "Item"`)
	s.click(item, "failed", "is hidden now")
	s.click("Menu", "changed", "+ ["+item+"]")
	s.open("/")
	s.click(item, "failed", "is stale", `button "Item"`)
}

func TestARefFollowsItsRowThroughRecycledNodes(t *testing.T) {
	const list = `<ul id="u"></ul><script>
		const draw = (rows) => {
			while ($('u').children.length > rows.length) $('u').lastChild.remove();
			rows.forEach((n, i) => {
				const row = $('u').children[i] ?? $('u').appendChild(Object.assign(document.createElement('li'), {innerHTML: '<span></span> <button>Drop</button>'}));
				row.firstChild.textContent = 'Bill ' + n;
				row.lastChild.onclick = () => say('dropped ' + n);
			});
		};
		draw([3, 2, 1])</script>`
	s := visit(t, pages{"/": list})
	for name, rows := range map[string]string{"shifted": "4,3,2,1", "next page": "13,12,11", "filtered to one": "1", "swapped": "2,3,1"} {
		s.open("/")
		first := s.ref(`button "Drop"`, "Bill 3")
		s.quietly("draw([" + rows + "])")
		r := s.Click(t.Context(), first, Click{})
		if stays := slices.Contains(strings.Split(rows, ","), "3"); stays != strings.Contains(r.Body, "dropped 3") || !stays && r.Outcome != Failed {
			t.Errorf("%s: %s", name, r.Text())
		}
		s.shows("!dropped 1", "!dropped 2", "!dropped 4")
	}
	s.open("/")
	first := s.ref(`button "Drop"`, "Bill 3")
	s.quietly(`$('u').firstChild.firstChild.append(' (overdue)')`)
	s.click(first, "changed", "[meanwhile", "[by this action]\n+ dropped 3")
}

func TestARewrittenRowOffersItsSuccessor(t *testing.T) {
	s := visit(t, pages{"/": `<div id="u"><p>Oak <button>Buy</button><p>Ash <button>Buy</button></div>`})
	ash := s.ref(`button "Buy"`, "Ash")
	s.quietly(`$('u').innerHTML = $('u').innerHTML.replace('Ash', 'Ash 2')`)
	s.click(ash, "failed", "is stale")
	if target := s.last.Err.(*TargetError); target.Problem != aim.Stale || target.Candidates[0].Near != "Ash 2" { //nolint:errorlint // it is not wrapped
		t.Errorf("candidates: %s", s.last.Text())
	}
}

func TestRefsSurviveARedraw(t *testing.T) {
	s := visit(t, pages{"/": `<style>.mail{cursor:pointer} .mail:hover i{visibility:hidden} .toggle{width:36px;height:18px;background:grey;cursor:pointer}</style>
		<div id="app"></div><script>
		const on = {};
		const flip = (name) => { event.stopPropagation(); on[name] = !on[name]; draw(); };
		const mail = (name) => '<div class="mail" onclick="say(\'opened ' + name + '\')"><input type="checkbox"><span>' + name + '</span><p><i>Feb 24</i></p>' +
			'<button onclick="flip(\'' + name + '\')">' + (on[name] ? '★' : '☆') + '</button></div>';
		const draw = () => $('app').innerHTML = '<nav><a href="#a">Inbox</a> <a href="#b">Sent</a></nav>' + ['Rent', 'Tickets'].map(mail).join('') +
			'<section>Sounds<div class="toggle ' + (on.sounds ? 'on' : '') + '" onclick="flip(\'sounds\')"></div></section>';
		draw()</script>`})
	rent, tickets, row := s.ref(`button "☆"`), s.ref(`button "☆"`, "Tickets"), s.ref(`clickable "Rent"`)
	sounds := s.ref(`switch "Sounds" unchecked`)
	s.click(rent, "changed", `button "★"`, "!Inbox", "!Tickets", "!checkbox")
	s.click(tickets, "changed", `button "★" near="Tickets`)
	s.want(s.Check(t.Context(), sounds, true), "changed", "~ ["+sounds+`] switch "Sounds" checked`)
	if ticks := s.last.Page.Ticks; !strings.Contains(ticks, "Sounds checked") {
		t.Errorf("ticks are %q", ticks)
	}
	s.click(row, "changed", "opened Rent", "! checked")
}
