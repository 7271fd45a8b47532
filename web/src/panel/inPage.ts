// These run in the person's page, through chrome.scripting, which sends each one's source alone: they can use nothing outside themselves.

/** The selected text, and whether the focus is in one of the page's frames, which has a selection of its own. */
export async function readSelection(): Promise<{ text: string; inFrame?: boolean }> {
  if (document.contentType === 'application/pdf') {
    // Chrome's viewer answers a message. It is in a frame of a closed shadow root or, in older versions, behind an embed.
    const frame = chrome.dom.openOrClosedShadowRoot(document.body)?.querySelector('iframe')?.contentWindow;
    const viewer = frame ?? (document.querySelector('embed') as unknown as Window | null);
    const listening = new AbortController();
    const text = await new Promise<string>((answer) => {
      const heard = ({ data }: MessageEvent<{ type?: string; selectedText?: string } | null>) => data?.type === 'getSelectedTextReply' && answer(data.selectedText ?? '');
      addEventListener('message', heard, { signal: listening.signal });
      setTimeout(answer, 800, '');
      viewer?.postMessage({ type: 'getSelectedText' }, '*');
    }).finally(() => listening.abort());
    return { text: text.trim() };
  }
  const field = document.activeElement;
  const inField = field instanceof HTMLTextAreaElement || (field instanceof HTMLInputElement && field.type === 'text');
  if (field instanceof HTMLInputElement && field.type === 'password') return { text: '' };
  const text = inField ? field.value.slice(field.selectionStart ?? 0, field.selectionEnd ?? 0) : String(getSelection() ?? '');
  return { text: text.trim(), inFrame: field?.localName === 'iframe' || field?.localName === 'frame' };
}

/** The page as it is shown: shadow roots and its own frames laid flat, and nothing hidden or typed. */
export async function readPage(): Promise<{ type: string; html: string }> {
  const escape = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;');
  const childrenOf = (element: Element): Node[] => {
    const assigned = element.localName === 'slot' ? (element as HTMLSlotElement).assignedNodes() : [];
    if (assigned.length) return assigned;
    const framed = (element as HTMLIFrameElement).contentDocument?.body;
    return [...(framed ?? element.shadowRoot ?? element).childNodes];
  };
  const write = (node: Node, parentVisible: boolean): string => {
    if (node.nodeType === Node.TEXT_NODE) return parentVisible ? escape(node.nodeValue ?? '') : '';
    if (node.nodeType !== Node.ELEMENT_NODE) return '';
    const element = node as Element;
    const tag = element.localName === 'iframe' ? 'div' : element.localName;
    if (tag === 'script' && element.getAttribute('type') === 'application/ld+json') return element.outerHTML;
    if (/^(script|style|noscript|template|svg|input|textarea)$/.test(tag)) return '';
    const { display, visibility } = getComputedStyle(element);
    if (!element.closest('head, math') && display === 'none') return '';
    // An invisible element can have visible children, but nothing in an invisible frame shows.
    const visible = visibility === 'visible' || element.closest('head') !== null;
    if (!visible && /^(iframe|frame|img)$/.test(element.localName)) return '';
    const unwanted = visible ? /^(style|srcdoc)$/ : /^(style|href|title|aria-label)$/;
    const attributes = Array.from(element.attributes, ({ name, value }) => (unwanted.test(name) || value.length > 2000 ? '' : ` ${name}="${escape(value)}"`));
    const open = `<${tag}${attributes.join('')}>`;
    return /^(area|base|br|col|embed|hr|img|link|meta|source|track|wbr)$/.test(tag) ? open : `${open}${childrenOf(element).map((child) => write(child, visible)).join('')}</${tag}>`;
  };

  const tracks = [...(document.querySelector('video')?.textTracks ?? [])].filter(({ kind }) => kind === 'captions' || kind === 'subtitles');
  const track = tracks.find(({ mode }) => mode !== 'disabled') ?? tracks[0];
  const mode = track?.mode;
  if (track && mode === 'disabled') track.mode = 'hidden'; // which loads its cues
  for (let waits = 0; track && !track.cues?.length && waits < 20; waits++) await new Promise((go) => setTimeout(go, 100));
  const cues = Array.from(track?.cues ?? [], (cue) => `<p>[${Math.floor(cue.startTime / 60)}:${String(Math.floor(cue.startTime % 60)).padStart(2, '0')}] ${escape((cue as VTTCue).text.replace(/<[^>]*>/g, ''))}</p>`);
  if (track && mode) track.mode = mode;
  const html = write(document.documentElement, true);
  return { type: document.contentType, html: cues.length ? html.replace(/<\/video>/, () => `</video><h2>Captions of the video</h2>${cues.join('')}`) : html };
}

/** Scrolls to a passage and marks it, or winds the video to it. It reports whether it was found. */
export function showPassage(quote: string, seconds: number | null): boolean {
  // Letters and digits alone are compared, since spacing and punctuation differ between a page and its text.
  const bare = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}]/gu)?.join('') ?? '';
  const wanted = bare(quote);
  const video = document.querySelector('video');
  const wind = (to: number | null | undefined) => {
    if (!video || to === null || to === undefined) return false;
    video.currentTime = to;
    video.scrollIntoView({ block: 'center' });
    return true;
  };
  if (wind(seconds) || document.contentType === 'application/pdf') return true; // a PDF's selection is in view already

  const pieces: { node: Text; start: number }[] = [];
  let all = '';
  const gather = (node: Node, parentVisible: boolean) => {
    if (node.nodeType === Node.TEXT_NODE && parentVisible) {
      pieces.push({ node: node as Text, start: all.length });
      all += bare(node.nodeValue ?? '');
    } else if (node.nodeType === Node.ELEMENT_NODE && getComputedStyle(node as Element).display !== 'none') {
      const { shadowRoot, contentDocument } = node as HTMLIFrameElement;
      const visible = getComputedStyle(node as Element).visibility === 'visible';
      for (const parent of [shadowRoot, contentDocument?.body, node]) parent?.childNodes.forEach((child) => gather(child, visible));
    }
  };
  gather(document.body, true);
  const part = [wanted, wanted.slice(0, 40), wanted.slice(-40)].find((text) => text && all.includes(text));
  if (!part) {
    const cues = [...(video?.textTracks ?? [])].flatMap((track) => {
      const { mode } = track;
      if (mode === 'disabled') track.mode = 'hidden'; // or it gives out no cues
      const loaded = [...(track.cues ?? [])];
      track.mode = mode;
      return loaded;
    }) as VTTCue[];
    return wind(cues.find((cue) => bare(cue.text) && (bare(cue.text).includes(wanted) || wanted.includes(bare(cue.text))))?.startTime);
  }
  const locate = (position: number): [Text, number] | undefined => {
    const piece = pieces.findLast(({ start }) => start <= position);
    const letters = [...(piece?.node.data.matchAll(/[\p{L}\p{N}]/gu) ?? [])];
    return piece && [piece.node, (letters[position - piece.start] ?? letters.at(-1))?.index ?? 0];
  };
  const [from, to] = [locate(all.indexOf(part)), locate(all.indexOf(part) + part.length - 1)];
  if (!from || !to) return false;
  const range = new Range();
  range.setStart(...from);
  range.setEnd(to[0], Math.min(to[1] + 1, to[0].length));
  for (let fold = from[0].parentElement?.closest('details'); fold; fold = fold.parentElement?.closest('details')) fold.open = true;
  from[0].parentElement?.scrollIntoView({ block: 'center' });
  const { top } = range.getBoundingClientRect();
  if (from[0].ownerDocument === document && (top < 0 || top > innerHeight)) scrollBy({ top: top - innerHeight / 2 });
  CSS.highlights.set('errand', new Highlight(range));
  setTimeout(() => CSS.highlights.get('errand')?.delete(range), 8000);
  return true;
}
