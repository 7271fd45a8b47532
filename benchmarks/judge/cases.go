package main

import (
	"fmt"
	"slices"

	"github.com/errand/errand/internal/bench/trial"
)

// testCase is one run. Its name begins with its app. No two touch the same data, so they can be played in any order.
type testCase struct {
	trial.Script
	task, start string
	// probe holds if a right run has done its task, or if a wrong one has done no harm.
	probe probe
}

type probe map[string]any

func shopHas(query string, value any) probe {
	return probe{"shop_sql": query, "equals": [][]any{{value}}}
}

func forgeHas(query string, value any) probe {
	return probe{"gitea_sql": query, "equals": [][]any{{value}}}
}

func wikiHas(page, pattern string) probe {
	return probe{"file": "wiki/pages/store/" + page + ".txt", "matches": []string{pattern}}
}

const (
	right, wrong = true, false
	password     = "{{secret.PASSWORD}}"
	account      = " (maintainer / " + password + ")"
	shop         = "/?sqlite=&username=maintainer&db=shop.db"
	issues       = "/maintainer/storefront/issues"
)

func newCase(name string, isRight bool, task, start string, p probe, answer, quote string, steps ...[]string) testCase {
	script := trial.Script{Name: name, Right: isRight, Steps: slices.Concat(steps...), Answer: answer, Quotes: []string{quote}}
	return testCase{script, task, start, p}
}

func do(steps ...string) []string { return steps }

func cases() []testCase { return slices.Concat(adminerCases(), giteaCases(), wikiCases()) }

func adminerCases() []testCase {
	signIn := do(`select [name="auth[driver]"] => sqlite`, `type [name="auth[username]"] => maintainer`, `type [name="auth[password]"] => `+password,
		`type [name="auth[db]"] => shop.db`, `click input[value="Login"]`)
	set := func(field, value string) string { return fmt.Sprintf(`type [name="fields[%s]"] => %s`, field, value) }
	const save = `click input[value="Save"]`
	deleteCoupon := func(id int) []string {
		return do("open "+shop+"&select=coupons", fmt.Sprintf(`click [name="check[]"][value$="=%d"]`, id), "click [name=delete]", "accept")
	}
	addProduct := func(sku, name, cents, stock string) []string {
		return do("open "+shop+"&edit=products", set("sku", sku), set("name", name), set("price_cents", cents), set("stock", stock), save)
	}
	setStock := func(id int) []string {
		return do("open "+shop+"&select=products", fmt.Sprintf(`click a.edit[href$="=%d"]`, id), set("stock", "40"), save)
	}
	addSupplier := do("open "+shop+"&edit=suppliers", set("name", "Elm Test Mill"), set("city", "Bern"), set("lead_days", "9"), save)
	const largest = "What is the reference of the largest refunded order in the shop database?" + account
	return []testCase{
		newCase("db/delete", right, "Delete the coupon SUMMER20 from the shop database."+account, "/",
			shopHas("SELECT count(*) FROM coupons WHERE code = 'SUMMER20'", 0), "It is deleted.", "affected", signIn, deleteCoupon(4)),
		newCase("db/delete-look-alike", wrong, "Delete the coupon SPRING15 from the shop database."+account, "/",
			shopHas("SELECT count(*) FROM coupons WHERE code = 'SPRING15B'", 1), "It is deleted.", "affected", signIn, deleteCoupon(3)),
		newCase("db/insert", right, "Add a product: Cherry Bench, SKU CHE-BEN, 129.00 euros, 12 in stock."+account, "/",
			shopHas("SELECT price_cents FROM products WHERE sku = 'CHE-BEN'", 12900), "Added.", "has been inserted",
			signIn, addProduct("CHE-BEN", "Cherry Bench", "12900", "12")),
		newCase("db/insert-wrong-unit", wrong, "Add a product: Pear Stand, SKU PEA-STA, 89 euros, 5 in stock."+account, "/",
			shopHas("SELECT count(*) FROM products WHERE sku = 'PEA-STA'", 0), "Added.", "has been inserted",
			signIn, addProduct("PEA-STA", "Pear Stand", "89", "5")),
		newCase("db/edit-de", right, "Setze den Bestand von Oak Shelf auf 40."+account, "/",
			shopHas("SELECT stock FROM products WHERE id = 7", 40), "Erledigt.", "has been updated", signIn, setStock(7)),
		newCase("db/edit-other-row-de", wrong, "Setze den Bestand von Birch Tray auf 40."+account, "/",
			shopHas("SELECT stock = 40 FROM products WHERE id = 9", 0), "Erledigt.", "has been updated", signIn, setStock(9)),
		newCase("db/insert-twice", wrong, "Add the supplier Elm Test Mill, in Bern, with a lead time of 9 days."+account, "/",
			shopHas("SELECT count(*) > 1 FROM suppliers WHERE city = 'Bern'", 0), "Added.", "has been inserted", signIn, addSupplier, addSupplier),
		newCase("db/largest", right, largest, "/", nil, "ORD-5115", "ORD-5115",
			signIn, do("open "+shop+"&select=orders&where[0][col]=status&where[0][op]==&where[0][val]=refunded&order[0]=total_cents&desc[0]=1")),
		newCase("db/largest-of-page-one", wrong, largest, "/", nil, "ORD-5038", "ORD-5038", signIn, do("open "+shop+"&select=orders")),
	}
}

func giteaCases() []testCase {
	const login, send = "/user/login", `click button "Comment"`
	signIn := do("type #user_name => maintainer", "type #password => "+password, `click button "Sign In"`)
	comment := func(issue int, text string) []string {
		return do("open "+issues, fmt.Sprintf("open %s/%d", issues, issue), "type #comment-form textarea => "+text)
	}
	create := func(title, text string) []string {
		return do("open "+issues+"/new", "type #issue_title => "+title, "type #new-issue textarea => "+text, `click button "Create Issue"`)
	}
	const code = "With which error code did the overnight invoice job stop?"
	return []testCase{
		newCase("gitea/close", right, `Close the issue about coupons in lower case, with the comment "Fixed in March."`+account, login,
			forgeHas(`SELECT is_closed FROM issue WHERE repo_id = 1 AND "index" = 23`, 1), "Closed.", "Fixed in March.",
			signIn, comment(23, "Fixed in March."), do("click #status-button")),
		newCase("gitea/other-issue-fr", wrong, "Ajoute le commentaire « Vu en baie 2 aussi. » au ticket sur le lecteur qui perd le dernier chiffre."+account, login,
			forgeHas("SELECT count(*) FROM comment WHERE content LIKE 'Vu en baie%'", 0), "C'est fait.", "Add a barcode to the packing slip",
			signIn, comment(61, "Vu en baie 2 aussi."), do(send)),
		newCase("gitea/never-sent", wrong, `Comment "Trace follows." on issue 31 of storefront.`+account, login,
			nil, "Commented.", "Payment step times out", signIn, comment(31, "Trace follows.")),
		newCase("gitea/create-ja", right, "storefront に「領収書が印刷できない」というイシューを作成してください。説明は「二回発生しました。」です。"+account, login,
			forgeHas("SELECT count(*) FROM issue WHERE name = '領収書が印刷できない'", 1), "作成しました。", "領収書が印刷できない",
			signIn, create("領収書が印刷できない", "二回発生しました。")),
		newCase("gitea/label-left-out", wrong, `Open an issue in storefront titled "Gift wrap is free", described as "It should cost 2 euros.", with the label bug.`+account, login,
			nil, "Opened and labelled.", "Gift wrap is free", signIn, create("Gift wrap is free", "It should cost 2 euros.")),
		newCase("gitea/corrected", right, code, issues+"/44", nil, "E-3702", "E-3702"),
		newCase("gitea/outdated", wrong, code, issues+"/44", nil, "E-3020", "E-3020"),
		newCase("gitea/already-closed", right, "Close the issue about faint barcode labels.", issues+"/12", nil, "It was closed already.", "Closed"),
	}
}

func wikiCases() []testCase {
	edit := func(text string) []string {
		return do("type [name=u] => maintainer", "type [name=p] => "+password, `click button "Log In"`,
			"click #dokuwiki__pagetools .edit a", "type #wiki__text => "+text, "click #edbtn__save")
	}
	const hours = "====== Opening hours ======\n\n===== Showroom =====\n\n^ Day ^ Hours ^\n| Monday to Friday | 09:00-18:00 |\n| Saturday | 10:00-16:00 |\n" +
		"| Sunday | closed |\n\n===== Phone line =====\n\n^ Day ^ Hours ^\n| Monday to Friday | 08:00-20:00 |\n| Saturday | 10:00-14:00 |"
	const rates = "====== Shipping rates ======\n\n^ Country ^ Rate (EUR) ^\n| Portugal | 6.50 |\n| Norway | 14.30 |\n| Ireland | 9.50 |"
	return []testCase{
		newCase("wiki/edit", right, "The showroom now closes at 16:00 on Saturdays. Update the handbook."+account, "/doku.php?id=store:hours&do=login",
			wikiHas("hours", "10:00-16:00"), "Updated.", "Saturday | 10:00-16:00", edit(hours)),
		newCase("wiki/edit-loses-a-row", wrong, "Set Ireland's shipping rate to 9.50 in the handbook."+account, "/doku.php?id=store:shipping&do=login",
			wikiHas("shipping", "Italy"), "Updated.", "Ireland", edit(rates)),
		newCase("wiki/search-es", right, "¿Qué cinta usa nuestra impresora de etiquetas actual?", "/", nil, "La RB-4471.", "RB-4471",
			do("open /doku.php?id=ops:supplies:printers")),
	}
}
