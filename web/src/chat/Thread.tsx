import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { count } from '../ui/format';
import { Icon } from '../ui/Icon';
import { Empty, Loading, Warning } from '../ui/states';
import type { Host } from './host';
import { type Conversation, type Turn, writesOf } from './turns';
import { TurnView } from './TurnView';

/** A turn that an edit or a retry has replaced. It is folded away, but what it sent is still true, so that shows. */
function Replaced({ turn, children }: { turn: Turn; children: ComponentChildren }) {
  const sent = writesOf(turn)?.filter(({ state }) => state === 'sent' || state === 'unknown').length ?? 0;
  return (
    <details class="fold replaced">
      <summary>
        <Icon name="chevron" />
        <span class="clip">{`Replaced: ${turn.message.text ?? ''}`}</span>
        {sent > 0 && <span class="badge warn">{`${count(sent, 'write')} sent`}</span>}
      </summary>
      {children}
    </details>
  );
}

/** The turns of a conversation, or the children while there are none. It follows the end unless the reader has scrolled up. */
export function Thread({ conversation, host, children }: { conversation: Conversation; host: Host; children: ComponentChildren }) {
  const { id, turns, connection } = conversation;
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const lastTop = useRef(0);
  const last = turns.at(-1);
  useLayoutEffect(() => {
    following.current = true;
  }, [id, turns.length, last?.approvals[0], last?.question]);
  const keepUp = () => {
    const editor = document.activeElement?.closest('.editor');
    if (editor && following.current) return editor.scrollIntoView({ block: 'nearest' });
    if (following.current && scroller.current?.querySelector('.turn')) scroller.current.scrollTo({ top: scroller.current.scrollHeight });
  };
  useLayoutEffect(keepUp);
  useLayoutEffect(() => {
    const watcher = new ResizeObserver(keepUp);
    if (scroller.current) watcher.observe(scroller.current);
    return () => watcher.disconnect();
  }, []);
  return (
    <div
      class="thread"
      ref={scroller}
      role="region"
      aria-label="Conversation"
      tabIndex={0}
      onScroll={({ currentTarget: box }) => {
        const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 40;
        following.current = atEnd || (following.current && box.scrollTop >= lastTop.current);
        lastTop.current = box.scrollTop;
      }}
    >
      {connection === 'gone' ? (
        <Empty icon="chat" title="This conversation is gone">
          It has been deleted. Your next message begins a new one.
        </Empty>
      ) : id ? (
        turns.map((turn) => {
          const view = <TurnView key={turn.number} conversation={id} turn={turn} latest={turn === last} host={host} />;
          return turn.replaced ? <Replaced key={turn.number} turn={turn}>{view}</Replaced> : view;
        })
      ) : (
        children
      )}
      {connection === 'loading' && <Loading />}
      <div role="status">
        {connection === 'lost' && <Warning>The connection to errand is lost. Trying again…</Warning>}
        <span class="unseen">{last && (last.end ? `Ended: ${last.end.result?.status}` : 'Working')}</span>
      </div>
    </div>
  );
}
