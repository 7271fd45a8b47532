// CSS and XPath queries. As in Playwright, CSS looks into open shadow roots.

function cssAll(scope: ParentNode, selector: string, found: Set<Element>): void {
  for (const element of scope.querySelectorAll(selector)) found.add(element);
  for (const host of scope instanceof Element ? [scope, ...scope.querySelectorAll('*')] : scope.querySelectorAll('*')) {
    if (host.shadowRoot) cssAll(host.shadowRoot, selector, found);
  }
}

/** The matches under scope. With a text, only those that contain it, so that the cap cuts no wanted one. */
export function query(scope: Element | null, engine: string, selector: string, text: string, limit: number): Element[] {
  const found = new Set<Element>();
  if (engine === 'css') cssAll(scope ?? document, /^\s*[>+~]/.test(selector) ? `:scope ${selector}` : selector, found);
  else {
    const path = scope && selector.startsWith('/') ? `.${selector}` : selector;
    const result = document.evaluate(path, scope ?? document, null, XPathResult.ORDERED_NODE_ITERATOR_TYPE);
    for (let node = result.iterateNext(); node; node = result.iterateNext()) if (node instanceof Element) found.add(node);
  }
  const fold = (words: string): string => words.replace(/\s+/g, '').toLowerCase();
  const all = [...found].filter((element) => !text || fold(element.textContent ?? '').includes(fold(text)));
  // Those that can be seen must not be cut off behind hidden ones.
  return all.length > limit ? all.sort((a, b) => Number(b.checkVisibility()) - Number(a.checkVisibility())).slice(0, limit) : all;
}
