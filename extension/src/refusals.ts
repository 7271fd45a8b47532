// Chrome's refusals to attach, in words that name the cause and the way round it.

const REASONS: [RegExp, string][] = [
  [/^(chrome|edge|brave|devtools|chrome-untrusted|view-source):|chrome:\/\/ URL/, "it is one of the browser's own pages, which no extension may control"],
  [/gallery|chromewebstore\.google\.com|microsoftedge\.microsoft\.com\/addons/, 'no extension may control the extension store'],
  [/^chrome-extension:/, 'it is a page of an extension, which no other may control'],
  [/different extension/, 'another extension, often a password manager, has put a frame in it: turn that one off for this site, and reload the page'],
  [/^file:/, 'it is a local file: turn on "Allow access to file URLs" for errand at chrome://extensions'],
  [/Another debugger/, 'errand or another debugger is already attached to it'],
  [/policy|restricted|administrator/i, "the browser's administrator has ruled it out"],
  [/Cannot attach to this target/, 'the browser shows a warning in its place, or its administrator has ruled it out'],
  [/No tab with/, 'it has been closed, or is in a private window'],
];

export function whyNot(url: string, complaint: string): string {
  return REASONS.find(([sign]) => sign.test(url) || sign.test(complaint))?.[1] ?? complaint;
}
