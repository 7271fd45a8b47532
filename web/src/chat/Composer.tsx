import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Api } from '../api/types';
import { Attach, FileChips, pastedFiles, useUploads } from '../compose/attachments';
import { maxCharacters, useMessageDraft } from '../compose/draft';
import { type MenuItem, useMenu } from '../compose/menu';
import { ModelPicker } from '../compose/ModelPicker';
import { useShortcuts } from '../compose/shortcuts';
import type { Replay } from '../procedures/ReplayDialog';
import { Button } from '../ui/Button';
import type { Action } from '../ui/hooks';
import { Problem } from '../ui/states';
import { type Conversation, stop } from './turns';

/** What the composer adds to the text of a message. */
export type Extras = Pick<Api['Message'], 'files' | 'model'>;

interface Props {
  conversation: Conversation;
  placeholder: string;
  sending: Action;
  /** Sends the message, and gives the id of the conversation that took it. */
  onSend: (text: string, extras: Extras) => Promise<string>;
  onReplay: Replay;
  /** Lists what @ can name. */
  mentions?: () => Promise<MenuItem[]>;
  /** Is added to the field, which takes the focus, whenever it is a new object. */
  suggestion?: { text: string };
  above?: ComponentChildren;
  children: ComponentChildren;
}

export function Composer({ conversation, placeholder, sending, onSend, onReplay, mentions, suggestion, above, children }: Props) {
  const { working } = conversation;
  const draft = useMessageDraft(conversation);
  const field = useRef<HTMLTextAreaElement>(null);
  const uploads = useUploads(draft);
  const shortcuts = useShortcuts(draft.text, onReplay);
  const menu = useMenu(field, draft, { '/': shortcuts.list, '@': mentions });
  useEffect(() => {
    if (suggestion?.text) draft.setText((typed) => (typed.trim() ? `${typed}\n${suggestion.text}` : suggestion.text));
    field.current?.focus();
  }, [suggestion]);

  // A failure is shown until the person types again or turns to another chat.
  const [failure, setFailure] = useState<string>();
  useEffect(() => {
    setFailure(undefined);
    field.current?.focus();
  }, [conversation.id]);
  useEffect(() => setFailure(sending.error), [sending.error, sending.busy]);
  const dismiss = () => {
    setFailure(undefined);
    uploads.dismiss();
  };

  const send = async () => {
    await uploads.settled();
    const sent = draft.current();
    if (sent.text.length > maxCharacters) throw new Error('A message holds up to 20,000 characters. Shorten it, or attach the long part as a file.');
    const id = await onSend(sent.text, { files: sent.files.map((file) => file.id), model: draft.model || undefined });
    draft.sent(sent, id);
  };
  const submit = () => draft.current().text.trim() && sending.run(send);
  const halt = () => {
    field.current?.focus();
    void sending.run(() => stop(conversation));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing || menu.onKeyDown(event)) return;
    if (event.key === 'Escape') halt();
    if (event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    void submit();
  };
  const attach = (files: File[], event?: Event) => {
    if (files.length === 0) return;
    event?.preventDefault();
    uploads.add(files);
    field.current?.focus();
  };
  return (
    <div class="compose stack">
      <Problem error={failure} />
      <div
        class="composer"
        onInput={dismiss}
        onDragOver={(event) => event.dataTransfer?.types.includes('Files') && event.preventDefault()}
        onDrop={(event) => attach([...(event.dataTransfer?.files ?? [])], event)}
      >
        {menu.view}
        {above}
        <FileChips conversation={conversation} draft={draft} uploads={uploads} />
        <textarea
          ref={field}
          aria-label="Message"
          rows={1}
          placeholder={working ? 'Type to interrupt and change course…' : placeholder}
          value={draft.text}
          onKeyDown={onKeyDown}
          onPaste={(event) => attach(pastedFiles(event.clipboardData), event)}
          {...menu.fieldProps}
        />
        <div class="row">
          <div class="grow row">{children}</div>
          <Attach onChoose={attach} />
          {working && (
            <Button small icon="stop" onClick={halt}>
              Stop
            </Button>
          )}
          <Button kind="primary" small icon="send" label="Send" busy={sending.busy} disabled={!draft.text.trim()} onClick={submit} />
        </div>
      </div>
      <div class="row below">
        {mentions && (
          <Button kind="quiet" small onClick={() => menu.open('@')}>
            @ Tabs
          </Button>
        )}
        <Button kind="quiet" small onClick={() => menu.open('/')}>
          / Prompts
        </Button>
        <ModelPicker value={draft.model} onChange={draft.setModel} />
      </div>
      {shortcuts.dialog}
    </div>
  );
}

export function Suggestions({ texts, onPick }: { texts: string[]; onPick: (text: string) => unknown }) {
  return (
    <div class="suggestions">
      {texts.map((text) => (
        <button key={text} type="button" onClick={() => onPick(text)}>
          {text}
        </button>
      ))}
    </div>
  );
}
