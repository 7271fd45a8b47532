import { useEffect, useRef, useState } from 'preact/hooks';
import { Attached } from '../compose/attachments';
import { Button } from '../ui/Button';
import { hasDraft, useDraft } from '../ui/drafts';
import { hostOf } from '../ui/format';
import { Form } from '../ui/forms';
import { Icon } from '../ui/Icon';
import { canResend, type Host, resend } from './host';
import type { Turn } from './turns';

interface Props {
  conversation: string;
  turn: Turn;
  latest: boolean;
  host: Host;
}

const draftKey = ({ conversation, turn }: Props) => `edit ${conversation} ${turn.number}`;

function Editor(props: Props & { onClose: () => void }) {
  const { turn, latest, host, onClose } = props;
  const [text, setText, forget] = useDraft(draftKey(props), turn.message.text ?? '');
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => field.current?.focus(), []);
  const close = () => {
    forget();
    onClose();
  };
  const submit = (event: KeyboardEvent) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    field.current?.form?.requestSubmit();
  };
  return (
    <div class="editor">
      <Form action="Send again" onSubmit={() => resend(host, turn, text).then(close)} onCancel={close}>
        <textarea ref={field} class="input" aria-label="Your message" value={text} onInput={(event) => setText(event.currentTarget.value)} onKeyDown={submit} />
        <small>{`It replaces this message${latest ? ' and its answer' : ' and all that follows'}. What has been sent to a site stays sent, and errand is told of it.`}</small>
      </Form>
    </div>
  );
}

/** The person's message, which they can edit. */
export function UserMessage(props: Props) {
  const { turn, host } = props;
  const { message } = turn;
  const [editing, setEditing] = useState(() => hasDraft(draftKey(props)));
  if (message.handed_back) {
    return (
      <p class="about muted">
        <Icon name="play" />
        You handed the browser back, so the task goes on.
      </p>
    );
  }
  const editable = canResend(host, turn);
  if (editing && editable) return <Editor {...props} onClose={() => setEditing(false)} />;
  return (
    <div class="said">
      {message.url && (
        <small class="about">
          <Icon name={message.selection ? 'quote' : 'page'} />
          <span class="clip">{message.selection || message.title || hostOf(message.url)}</span>
        </small>
      )}
      <Attached message={message} />
      <div class="words">
        {editable && <Button kind="quiet" small icon="pencil" label="Edit the message" onClick={() => setEditing(true)} />}
        <p>{message.text}</p>
      </div>
      {message.model && <small class="clip">{message.model}</small>}
    </div>
  );
}
