import { useState } from 'preact/hooks';
import { api } from '../api/client';
import type { Api } from '../api/types';
import { type Replay, ReplayDialog } from '../procedures/ReplayDialog';
import type { MenuItem } from './menu';
import { listPrompts, PromptEditor, PromptList } from './Prompts';

type Open = { replay: Api['Procedure'] } | { save: string } | 'prompts';

/** What / offers: saved prompts, procedures, and the way to keep prompts. `typed` is the message so far. */
export function useShortcuts(typed: string, onReplay: Replay) {
  const [open, setOpen] = useState<Open>();
  const close = () => setOpen(undefined);
  const opening = (dialog: Open) => () => {
    setOpen(dialog);
    return '';
  };
  const list = async (): Promise<MenuItem[]> => {
    const [prompts, procedures] = await Promise.all([listPrompts(), api.get<Api['Procedure'][]>('/v1/procedures')]);
    const save = typed.replace(/^\/\S*/, '').trim();
    const items: MenuItem[] = [
      ...prompts.map(({ name, text }): MenuItem => ({ icon: 'chat', title: name, detail: text, pick: () => text })),
      ...procedures.filter((one) => !one.error).map((one): MenuItem => ({ icon: 'repeat', title: one.name, detail: one.task, pick: opening({ replay: one }) })),
      { icon: 'plus', title: save ? 'Save this message as a prompt…' : 'New prompt…', pinned: true, pick: opening({ save }) },
    ];
    if (prompts.length > 0) items.push({ icon: 'settings', title: 'Edit prompts…', pinned: true, pick: opening('prompts') });
    return items;
  };

  if (!open) return { list };
  if (open === 'prompts') return { list, dialog: <PromptList onClose={close} /> };
  if ('save' in open) return { list, dialog: <PromptEditor prompt={{ name: '', text: open.save }} onClose={close} /> };
  return { list, dialog: <ReplayDialog procedure={open.replay} onReplay={(name, values) => onReplay(name, values).then(close)} onClose={close} /> };
}
