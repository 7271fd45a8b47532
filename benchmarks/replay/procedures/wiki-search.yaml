version: 1
name: wiki-search
variables:
  site:
  search: ribbon
steps:
  - open: '{{site}}/'
  - fill: textbox "[F]"
    value: '{{search}}'
    submit: true
    also: [id="qsearch__in", field="q", form="doku.php"]
    expect: {outcome: submitted, url: /doku.php}
  - click: link "Printer supplies"
    expect: {outcome: navigated, url: '/doku.php?id=ops%3Asupplies%3Aprinters'}
  - read: ribbon
    match: one takes {{search}} (\S*\d\S*\b)
answer: '{{ribbon}}'
