package demo

// Procedure does the showpiece task with no model, as a person might write it.
const Procedure = `version: 1
name: demo
task: Open an issue.
variables:
  site: http://127.0.0.1
  title: Kettle lid rattles
  label: bug
steps:
  - open: '{{site}}/issues/new'
  - fill: textbox "Title"
    value: '{{title}}'
  - select: combobox "Label"
    value: '{{label}}'
  - click: button "Create issue"
    expect: {outcome: submitted, url: /issues/*, text: '{{title}}'}
    writes: POST {{site}}/issues/new
  - read: number
    match: Issue (\d+) was created
answer: Opened issue {{number}}.
`
