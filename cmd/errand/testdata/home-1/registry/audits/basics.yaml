version: 1
description: What every public site should have. It needs no model.
variables:
  legal: privacy
# These hold on every page. So does a status below 400.
checks:
  - element: h1
    finding: The page has no main heading
  - no_element: img:not([alt])
    finding: A picture has no text alternative
  - no_text: Lorem ipsum
    finding: Placeholder text was left in
    severity: error
pages:
  - url: '{{target}}'
  - url: '{{site}}/{{legal}}'
    checks:
      - text: personal data
        finding: The privacy notice doesn't mention personal data
        severity: info
