version: 1
name: new-issue
revision: 1
task: Open an issue titled "Lid rattles" with the label bug
variables:
  site: http://127.0.0.1:34001
  title: Lid rattles
  label: bug
steps:
  - open: '{{site}}/issues/new'
    expect: {url: /issues/new}
  - fill: textbox "Title"
    value: '{{title}}'
    also: [field="title", in="New issue"]
  - select: combobox "Label"
    value: '{{label}}'
    also: [field="label", in="New issue"]
  - click: button "Create issue"
    also: in="New issue"
    expect: {outcome: submitted, url: /issues/*}
    writes: POST {{site}}/issues/new
  - assert: {text: Issue * was created.}
