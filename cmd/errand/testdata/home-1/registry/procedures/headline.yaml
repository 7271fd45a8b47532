version: 1
name: headline
revision: 1
task: Read a page's main heading
variables:
  site: https://example.com
steps:
  - open: '{{site}}/'
  - read: headline
    from: heading css="h1" nth=1
answer: '{{headline}}'
