version: 1
name: db-insert
variables:
  site:
  database: shop.db
  username: maintainer
  password: {secret: true}
  sku: CHE-BEN
  name: Cherry Bench
  price_cents: "12900"
  stock: "12"
steps:
  - open: '{{site}}/'
  - select: combobox "System"
    value: SQLite 3
    also: ['field="auth[driver]"', in="Login"]
    sign_in: true
  - fill: textbox "Database"
    value: '{{database}}'
    also: ['field="auth[db]"', in="Login"]
    sign_in: true
  - fill: textbox "Username"
    value: '{{username}}'
    also: [id="username", 'field="auth[username]"', in="Login"]
    sign_in: true
  - fill: textbox "Password"
    value: '{{password}}'
    also: ['field="auth[password]"', in="Login"]
    sign_in: true
  - click: button "Login"
    also: in="Login"
    expect: {outcome: submitted, url: '/?db=shop.db'}
    writes: POST {{site}}/
    sign_in: true
  - click: link "select" near="products"
    also: ['href="/?sqlite=&username=maintainer&db=shop.db&select=products"', class="select"]
    expect: {outcome: navigated, url: '/?select=products'}
  - click: link "New item"
    also: href="/?sqlite=&username=maintainer&db=shop.db&edit=products"
    expect: {outcome: navigated, url: '/?edit=products'}
  - fill: textbox "sku"
    value: '{{sku}}'
    also: field="fields[sku]"
  - fill: textbox "name"
    value: '{{name}}'
    also: field="fields[name]"
  - fill: spinbutton "price_cents"
    value: '{{price_cents}}'
    also: field="fields[price_cents]"
  - fill: spinbutton "stock"
    value: '{{stock}}'
    also: field="fields[stock]"
  - click: button "Save"
    also: form="form"
    expect: {outcome: submitted, url: '/?select=products'}
    writes: POST {{site}}/
  - assert: {text: Item * has been inserted.}
