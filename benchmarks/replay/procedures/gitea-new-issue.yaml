version: 1
name: gitea-new-issue
variables:
  site:
  username: maintainer
  password: {secret: true}
  title: Gift cards are charged twice
  content: Seen on two orders today.
  labels: bug
  milestone: v1.1
steps:
  - open: '{{site}}/maintainer/storefront'
  - click: link "Sign In"
    also: href="/user/login?redirect_to=%2fmaintainer%2fstorefront"
    expect: {outcome: navigated, url: /user/login}
    sign_in: true
  - fill: textbox "Username or Email Address **"
    value: '{{username}}'
    also: [id="user_name", field="user_name", form="login"]
    sign_in: true
  - fill: textbox "Password"
    value: '{{password}}'
    also: [id="password", field="password", form="login"]
    sign_in: true
  - click: button "Sign In"
    also: form="login"
    expect: {outcome: submitted, url: /*/storefront}
    writes: POST {{site}}/user/login
    sign_in: true
  - click: link "Issues *"
    also: href="/maintainer/storefront/issues"
    expect: {outcome: navigated, url: /*/storefront/issues}
  - click: link "New Issue"
    also: href="/maintainer/storefront/issues/new"
    expect: {outcome: navigated, url: /*/storefront/issues/new}
  - fill: textbox "Title"
    value: '{{title}}'
    also: [id="issue_title", field="title", form="new"]
  - fill: textbox "Leave a comment"
    value: '{{content}}'
    also: [field="content", form="new"]
  - select: combobox "Labels"
    value: '{{labels}}'
    also: form="new"
  - select: combobox "Milestone"
    value: '{{milestone}}'
    also: form="new"
  - click: button "Create Issue"
    also: form="new"
    expect: {outcome: submitted, url: /*/storefront/issues/*}
    writes: ['POST {{site}}/*/storefront/issues/new', 'POST {{site}}/-/fetch-redirect']
  - assert: {text: '{{title}}'}
