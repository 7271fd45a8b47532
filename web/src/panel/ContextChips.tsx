import { Chip } from '../compose/Chip';
import type { MenuItem } from '../compose/menu';
import { Button } from '../ui/Button';
import { hostOf } from '../ui/format';
import type { Context } from './context';
import { maxNamed } from './message';
import { openTabs, show, type Tab } from './tab';

const titleOf = (tab: Tab) => tab.title || hostOf(tab.url);

export function nounFor(tab: Tab): string {
  if (tab.selection) return 'selection';
  return /\.pdf($|[?#])/i.test(tab.url) ? 'PDF' : /youtube\.com\/(watch|shorts)|youtu\.be\//.test(tab.url) ? 'video' : 'page';
}

/** A title is the page's own text, and a message is the person's word: so a mention has a few words of it, and never an address. */
function mentionOf(tab: Tab): string {
  const [beforeSiteName = ''] = titleOf(tab).split(/ [-–—·|] /);
  const words = beforeSiteName.match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['tab'];
  return `@${[...words.slice(0, 3).join('-')].slice(0, 30).join('')} `;
}

/** What @ offers. */
export async function tabsToName(context: Context): Promise<MenuItem[]> {
  const isNamed = (tab: Tab) => context.named.some((other) => other.id === tab.id);
  const tabs = await openTabs();
  if (context.named.length >= maxNamed) throw new Error(`A message can name up to ${maxNamed} tabs. Take one out first.`);
  const pick = (tab: Tab) => () => {
    context.name(tab);
    return mentionOf(tab);
  };
  return tabs.toSorted((a, b) => Number(isNamed(a)) - Number(isNamed(b))).map((tab) => ({ icon: 'browser', title: titleOf(tab), detail: hostOf(tab.url), pick: pick(tab) }));
}

/** Says where a task goes on while the person looks at another tab. */
function Elsewhere({ context }: { context: Context }) {
  const { tab, front } = context.subject;
  return (
    <>
      <Chip icon="pointer" text={tab ? `Stays in ${titleOf(tab)}` : 'Goes on in a new tab of its own'}>
        {tab && <Button kind="quiet" small icon="external" label="Show the task’s tab" onClick={() => show(tab.id)} />}
      </Chip>
      {front && (
        <Button kind="quiet" small icon="page" onClick={context.moveToFront}>
          Work in this tab instead
        </Button>
      )}
    </>
  );
}

function SubjectChips({ context }: { context: Context }) {
  const { tab, front, continues } = context.subject;
  const dropSelection = () => (context.picked ? context.pick() : context.leaveOut({ selection: tab?.selection ?? '' }));
  const selection = tab?.selection && <Chip icon="quote" text={tab.selection} removal="Leave the selection out" onRemove={dropSelection} />;
  if (continues && (!tab || tab.id !== front?.id)) {
    return (
      <>
        {selection}
        <Elsewhere context={context} />
      </>
    );
  }
  if (!tab) {
    return front ? (
      <Button kind="quiet" small icon="plus" onClick={() => context.leaveOut(undefined)}>
        Use this page
      </Button>
    ) : null;
  }
  const leaveOut = selection || continues ? undefined : () => context.leaveOut('page');
  return (
    <>
      {(!selection || context.mode === 'task') && <Chip icon="page" text={titleOf(tab)} removal={`Leave the ${nounFor(tab)} out`} onRemove={leaveOut} />}
      {selection}
    </>
  );
}

/** Every tab and selection that the next message will take along. */
export function ContextChips({ context }: { context: Context }) {
  return (
    <div class="chips">
      <SubjectChips context={context} />
      {context.named.map((tab) => (
        <Chip key={tab.id} icon="browser" text={titleOf(tab)} removal={`Leave ${titleOf(tab)} out`} onRemove={() => context.unname(tab)} />
      ))}
    </div>
  );
}
