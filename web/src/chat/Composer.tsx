import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Button } from '../ui/controls';
import type { Action } from '../ui/hooks';
import { Problem } from '../ui/states';
import { type Conversation, stop } from './turns';

interface Props {
  conversation: Conversation;
  placeholder: string;
  sending: Action;
  onSend: (text: string) => Promise<unknown>;
  /** Is put into the field whenever it is a new object. */
  suggestion?: { text: string };
  above?: ComponentChildren;
  children: ComponentChildren;
}

export function Composer({ conversation, placeholder, sending, onSend, suggestion, above, children }: Props) {
  const { working } = conversation;
  const [text, setText] = useState('');
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (suggestion) setText(suggestion.text);
    field.current?.focus();
  }, [suggestion]);
  const submit = async () => {
    const sent = field.current?.value ?? '';
    // What has been typed meanwhile stays, and so does a message that was refused.
    if (sent.trim() && (await sending.run(() => onSend(sent)))) setText((now) => (now.startsWith(sent) ? now.slice(sent.length) : now));
  };
  const halt = () => {
    field.current?.focus();
    void sending.run(() => stop(conversation));
  };
  return (
    <div class="compose stack">
      <Problem error={sending.error} />
      <div class="composer">
        {above}
        <textarea
          ref={field}
          aria-label="Message"
          rows={1}
          placeholder={working ? 'Type to interrupt and change course…' : placeholder}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={(event) => {
            if (event.isComposing) return;
            if (event.key === 'Escape') halt();
            if (event.key !== 'Enter' || event.shiftKey) return;
            event.preventDefault();
            void submit();
          }}
        />
        <div class="row">
          <div class="grow">{children}</div>
          {working && (
            <Button small icon="stop" onClick={halt}>
              Stop
            </Button>
          )}
          <Button kind="primary" small icon="send" label="Send" busy={sending.busy} disabled={!text.trim()} onClick={submit} />
        </div>
      </div>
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
