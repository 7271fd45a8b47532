import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Button } from '../ui/controls';
import { useAction } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { Problem } from '../ui/states';

/** It never takes the focus: a person who is typing must not approve something with their next Enter. */
export function Approval({ conversation, question }: { conversation: string; question: Api['Event'] }) {
  const deciding = useAction();
  const [, kind = 'site', name] = /^(?:(tool|write):)?(.*)$/s.exec(question.subject ?? '') ?? [];
  const answer = (answer: Api['Decision']['answer']) => () =>
    deciding.run(() => api.post(at`/v1/conversations/${conversation}/approvals/${question.approval ?? ''}`, { answer }));
  const title = kind === 'write' ? `Send this to ${name}?` : kind === 'tool' ? `Use the tool ${name}?` : `Act on ${name}?`;
  return (
    <div class="approval stack" role="group" aria-label="Approval">
      <h2>
        <Icon name="shield" />
        <span role="alert">{title}</span>
      </h2>
      <pre tabIndex={0}>{question.text}</pre>
      <Problem error={deciding.error} />
      <div class="answers">
        <Button kind="primary" onClick={answer('once')}>
          {kind === 'write' ? 'Send it' : 'Allow once'}
        </Button>
        <Button onClick={answer('session')}>{kind === 'write' ? 'Later ones too' : 'For this session'}</Button>
        {kind !== 'write' && <Button onClick={answer('always')}>Always allow</Button>}
        <Button onClick={answer('no')}>Don’t allow</Button>
      </div>
    </div>
  );
}
