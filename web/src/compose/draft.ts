import type { Api } from '../api/types';
import type { Conversation } from '../chat/turns';
import { changeDraft, forgetDraft, hasDraft, readDraft, useSharedDraft } from '../ui/drafts';

/** The most that the API takes in one message. */
export const maxCharacters = 20_000;

/** A message that has not been sent. Its files are with the daemon already. */
export interface Unsent {
  text: string;
  files: Api['Attachment'][];
}

const blank: Unsent = { text: '', files: [] };

/** Names something that a chat keeps in this browser. A chat that has yet to begin has no id. */
export const chatKey = (what: 'message' | 'model' | 'context', id: string | undefined) => `${what} ${id ?? 'new'}`;

export function forgetChat(id: string) {
  for (const what of ['message', 'model', 'context'] as const) forgetDraft(chatKey(what, id));
}

export const hasUnsent = ({ id }: Conversation) => hasDraft(chatKey('message', id));

/** The model for a chat's next message: the one chosen here, or else that of its last. Empty leaves it to the settings. */
export function modelFor({ id, turns }: Pick<Conversation, 'id' | 'turns'>): string {
  return readDraft<string | null>(chatKey('model', id), null) ?? turns.at(-1)?.message.model ?? '';
}

export type MessageDraft = ReturnType<typeof useMessageDraft>;

/** A chat's unsent message. Each change goes to the chat that was open when the hook was called, also if another is open by then. */
export function useMessageDraft(conversation: Conversation) {
  const key = chatKey('message', conversation.id);
  const [unsent, change] = useSharedDraft(key, blank);
  const [, setModel] = useSharedDraft<string | null>(chatKey('model', conversation.id), null);
  const model = modelFor(conversation);
  const current = () => readDraft(key, blank);
  return {
    ...unsent,
    key,
    model,
    current,
    setText: (edit: (text: string) => string) => change((old) => ({ ...old, text: edit(old.text) })),
    setFiles: (edit: (files: Unsent['files']) => Unsent['files']) => change((old) => ({ ...old, files: edit(old.files) })),
    setModel: (name: string) => setModel(() => name),
    /** Takes out what a chat has accepted. What was added meanwhile stays, and goes along into a chat that has just begun. */
    sent(message: Unsent, id: string) {
      const now = current();
      const text = now.text.startsWith(message.text) ? now.text.slice(message.text.length) : now.text;
      const files = now.files.filter((file) => !message.files.some((gone) => gone.id === file.id));
      change(() => blank);
      changeDraft(chatKey('message', id), blank, (there) => ({ text: text + there.text, files: [...files, ...there.files] }));
      if (model) changeDraft<string | null>(chatKey('model', id), null, () => model);
    },
  };
}
