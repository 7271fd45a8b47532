import type { RefObject } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useLoad } from '../ui/hooks';
import { Icon, type IconName } from '../ui/Icon';
import { Problem } from '../ui/states';
import type { MessageDraft } from './draft';

/** The menu never scrolls. Further items are found by typing. */
const maxShown = 6;

export interface MenuItem {
  icon: IconName;
  title: string;
  detail?: string;
  /** Stays at the end of the menu, however many others there are. */
  pinned?: boolean;
  /** Does the item's work, and gives the text that takes the place of the sign and what was typed after it. */
  pick: () => string;
}

type Sign = '/' | '@';
type Lists = Record<Sign, (() => Promise<MenuItem[]>) | undefined>;

/** An open menu, and the part of the text that a pick replaces. */
interface Search {
  sign: Sign;
  query: string;
  from: number;
  to: number;
}

const labels = { '/': 'Prompts and procedures', '@': 'Open tabs' };

/** A slash counts only at the start of a message, and an @ only at the start of a word. */
function searchAt(text: string, caret: number): Search | undefined {
  const word = /(?:^\/|(?<=^|\s)@)[^\s@/]*$/.exec(text.slice(0, caret));
  return word ? { sign: word[0].charAt(0) as Sign, query: word[0].slice(1).toLowerCase(), from: word.index, to: caret } : undefined;
}

function matching(items: MenuItem[], query: string): MenuItem[] {
  const has = (text = '') => text.toLowerCase().includes(query);
  return [...items.filter((item) => has(item.title)), ...items.filter((item) => !has(item.title) && has(item.detail))];
}

/** The menus that / and @ open above a text field. The focus stays in the field. */
export function useMenu(field: RefObject<HTMLTextAreaElement | null>, draft: MessageDraft, lists: Lists) {
  const id = useId();
  const [search, setSearch] = useState<Search>();
  const [position, setPosition] = useState(0);
  const list = search && lists[search.sign];
  const load = useLoad(async () => list?.(), [list && search.sign]);
  const found = matching(load.data ?? [], search?.query ?? '');
  const unpinned = found.filter((item) => !item.pinned);
  const shown = list ? [...unpinned.slice(0, maxShown), ...found.filter((item) => item.pinned)] : [];
  const caret = useRef<number | undefined>(undefined);
  useLayoutEffect(() => {
    if (caret.current !== undefined) field.current?.setSelectionRange(caret.current, caret.current);
    caret.current = undefined;
  });

  const show = (next?: Search) => {
    setSearch(next);
    setPosition(0);
  };
  const pick = (item: MenuItem) => {
    if (!search) return;
    const insert = item.pick();
    draft.setText((text) => text.slice(0, search.from) + insert + text.slice(search.to));
    caret.current = search.from + insert.length;
    show();
  };
  const open = (sign: Sign) => {
    const at = field.current?.selectionEnd ?? 0;
    field.current?.focus();
    show({ sign, query: '', from: at, to: at });
  };
  /** Reports whether the menu has used the key. */
  const onKeyDown = (event: KeyboardEvent): boolean => {
    if (!list) return false;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const picks = (event.key === 'Enter' || event.key === 'Tab') && !event.shiftKey;
    const current = shown[position];
    if (event.key === 'Escape') show();
    else if (step && current) setPosition((position + step + shown.length) % shown.length);
    else if (picks && current) pick(current);
    else if (!picks || load.data || load.error) {
      if (picks || ['ArrowLeft', 'ArrowRight', 'Home', 'End'].includes(event.key)) show();
      return false;
    }
    event.preventDefault(); // also while the list is on its way, or Enter would send half a mention
    return true;
  };
  const fieldProps = {
    'aria-autocomplete': 'list' as const,
    'aria-controls': shown.length > 0 ? id : undefined,
    'aria-activedescendant': shown.length > 0 ? `${id}-${position}` : undefined,
    onBlur: () => show(),
    onClick: () => show(),
    onInput: ({ currentTarget: { value, selectionEnd } }: { currentTarget: HTMLTextAreaElement }) => {
      draft.setText(() => value);
      show(searchAt(value, selectionEnd));
    },
  };
  const remark = unpinned.length > maxShown ? `${unpinned.length - maxShown} more. Type ${search?.sign} and a word to search.` : shown.length === 0 && 'Nothing matches.';
  const view = list && (load.data || load.error) && (
    <div class="menu" onMouseDown={(event) => event.preventDefault()}>
      <Problem error={load.error} />
      {shown.length > 0 && (
        <ul id={id} role="listbox" aria-label={labels[search.sign]}>
          {shown.map((item, i) => (
            <li key={i} id={`${id}-${i}`} role="option" aria-selected={i === position} onMouseMove={() => setPosition(i)} onClick={() => pick(item)}>
              <Icon name={item.icon} />
              <span class="clip">{item.title}</span>
              <small class="grow clip">{item.detail}</small>
            </li>
          ))}
        </ul>
      )}
      {load.data && remark && <small role="status">{remark}</small>}
    </div>
  );
  return { view, fieldProps, open, onKeyDown };
}
