version: 1
name: db-filter
variables:
  site:
  database: shop.db
  username: maintainer
  password: {secret: true}
  search: refunded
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
  - click: link "select" near="orders"
    also: ['href="/?sqlite=&username=maintainer&db=shop.db&select=orders"', class="select"]
    expect: {outcome: navigated, url: '/?select=orders'}
  - click: link "Search"
    also: form="form"
    expect: {outcome: changed}
  - select: combobox "Search" field="where[0][col]"
    value: status
  - fill: searchbox "Search" field="where[0][val]"
    value: '{{search}}'
  - click: button "Select"
    expect: {outcome: submitted, url: '/?limit=*'}
  - click: link "total_cents"
    also: '"total_cents"'
    expect: {outcome: navigated, url: /}
  - click: link "total_cents"
    also: '"total_cents"'
    expect: {outcome: navigated, url: /}
  - read: reference
    from: cell column="reference" row=1
  - click: link column="customer_id" row=1
    expect: {outcome: navigated, url: '/?select=*'}
  - read: email
    from: cell column="email"
answer: '{{reference}} {{email}}'
