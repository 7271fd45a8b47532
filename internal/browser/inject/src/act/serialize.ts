/** The document as HTML, with the content of its open shadow roots in place, since readers know nothing of them. */
export function serialize(): string {
  const inert = document.implementation.createHTMLDocument();
  const copy = (node: Node): Node => {
    const twin = inert.importNode(node, false);
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    const children = assigned.length ? assigned : ((node instanceof Element && node.shadowRoot) || node).childNodes;
    for (const child of children) twin.appendChild(copy(child));
    return twin;
  };
  return `<!doctype html>${(copy(document.documentElement) as Element).outerHTML}`;
}
