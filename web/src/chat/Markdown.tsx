import { Lexer, type MarkedToken, type Token } from 'marked';
import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { hostOf, webAddress } from '../ui/format';

/** Gives what stands for a mark like [2], or nothing if there is no such citation. */
type Cite = (number: number) => ComponentChildren;

const entities: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\u00a0', ndash: '–', mdash: '—', hellip: '…', euro: '€', pound: '£', copy: '©' };

function decode(text: string): string {
  return text.replace(/&(?:#(x[\da-f]{1,5}|\d{1,6})|(\w+));/gi, (whole, code?: string, name?: string) =>
    code ? String.fromCodePoint(Number(`0${code}`)) : Object.hasOwn(entities, name ?? '') ? (entities[name ?? ''] ?? whole) : whole,
  );
}

export function Link({ to, children }: { to: string | undefined; children: ComponentChildren }) {
  const url = webAddress(to);
  if (!url) return <>{children}</>;
  return (
    <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

function show(tokens: Token[], cite?: Cite): ComponentChildren {
  return (tokens as MarkedToken[]).map((token) => {
    const inner = 'tokens' in token && token.tokens ? show(token.tokens, token.type === 'link' ? undefined : cite) : undefined;
    switch (token.type) {
      case 'space':
      case 'def':
        return null;
      case 'paragraph':
        return <p>{inner}</p>;
      case 'heading':
        return <h2 class={token.depth > 2 ? 'minor' : undefined}>{inner}</h2>;
      case 'strong':
      case 'em':
      case 'del':
      case 'blockquote':
        return <token.type>{inner}</token.type>;
      case 'br':
      case 'hr':
        return <token.type />;
      case 'codespan':
        return <code>{token.text}</code>;
      case 'code':
        return <pre>{token.text}</pre>;
      case 'link':
        return <Link to={decode(token.href)}>{inner}</Link>;
      case 'image':
        // To load it would tell its host whatever the model put into the address.
        return <Link to={decode(token.href)}>{`Image: ${token.text || hostOf(token.href)}`}</Link>;
      case 'checkbox':
        return token.checked ? '☑ ' : '☐ ';
      case 'list': {
        const items = token.items.map((item, i) => <li key={i}>{show(item.tokens, cite)}</li>);
        return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>;
      }
      case 'table':
        return (
          <div class="table" role="group" aria-label="Table" tabIndex={0}>
            <table>
              <thead>
                <tr>{token.header.map((cell, i) => <th key={i}>{show(cell.tokens, cite)}</th>)}</tr>
              </thead>
              <tbody>
                {token.rows.map((row, i) => <tr key={i}>{row.map((cell, j) => <td key={j}>{show(cell.tokens, cite)}</td>)}</tr>)}
              </tbody>
            </table>
          </div>
        );
      case 'escape':
        return token.text;
      case 'text':
        return inner ?? decode(token.text).split(/(\[\d+\])/).map((part, i) => (i % 2 && cite?.(Number(part.slice(1, -1)))) || part);
      default:
        return token.raw;
    }
  });
}

/** Markdown as elements made from its tokens. No text is ever parsed as HTML: a tag is shown as it was written. */
export function Markdown({ text, cite }: { text: string; cite?: Cite }) {
  const tokens = useMemo(() => {
    try {
      return Lexer.lex(text, { gfm: true, breaks: true });
    } catch {
      return undefined; // nested too deeply
    }
  }, [text]);
  return <div class="prose">{tokens ? show(tokens, cite) : <pre>{text}</pre>}</div>;
}
