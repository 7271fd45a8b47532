import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Button } from '../ui/Button';
import { useDraft } from '../ui/drafts';
import { Field } from '../ui/forms';
import { useAction, useArmed } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { Problem } from '../ui/states';

/** A model's question. Like an approval, it never takes the focus. */
export function Question({ conversation, question }: { conversation: string; question: Api['Event'] }) {
  const [text, setText, forget] = useDraft(`answer ${conversation}`, '');
  const armed = useArmed();
  const answering = useAction();
  const answer = (text: string) => answering.run(() => api.post(at`/v1/conversations/${conversation}/questions/${question.question ?? ''}`, { text }).then(forget));
  const submit = (event: Event) => {
    event.preventDefault();
    if (text.trim()) void answer(text);
  };
  return (
    <form class="approval question stack" aria-label="Question" onSubmit={submit}>
      <h2>
        <Icon name="chat" />
        <span role="alert">{question.text}</span>
      </h2>
      {question.options && (
        <div class="row">
          {question.options.map((option) => (
            <Button key={option} disabled={!armed || answering.busy} onClick={() => answer(option)}>
              {option}
            </Button>
          ))}
        </div>
      )}
      <Field label={question.options ? 'Or in your own words' : 'Your answer'} value={text} onInput={setText} hint="Never give a password here." />
      <Problem error={answering.error} />
      <div class="row">
        <Button kind="primary" submit disabled={answering.busy || !text.trim()}>
          Answer
        </Button>
      </div>
    </form>
  );
}
