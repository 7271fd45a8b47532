/** Keeps a document that is about to go from sending anything more. It uses nothing from outside, so the extension can inject it. */
export function seal(): void {
  const policy = document.createElement('meta');
  policy.httpEquiv = 'Content-Security-Policy';
  policy.content = "connect-src 'none'; form-action 'none'";
  document.head?.append(policy);
}
