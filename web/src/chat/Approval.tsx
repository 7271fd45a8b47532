import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Button } from '../ui/Button';
import { sentence } from '../ui/format';
import { useAction, useArmed } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { Problem, Warning } from '../ui/states';

type Event = Api['Event'];

function Values({ title, fields }: { title?: string; fields?: Api['WritesField'][] | null }) {
  if (!fields?.length) return null;
  return (
    <div>
      {title && <small>{title}</small>}
      <dl class="values">
        {fields.map(({ name, value }, i) => (
          <div key={i}>
            <dt>{name}</dt>
            <dd>{value || <i class="muted">empty</i>}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

function Action({ intent: { summary, within, values, form, page } }: { intent: Api['WritesIntent'] }) {
  return (
    <>
      <p>
        errand wants to <strong>{summary}</strong>.
      </p>
      {within && <p class="muted">In <q>{within}</q></p>}
      <Values fields={values} />
      <Values title={values ? 'The form also holds' : 'The form holds'} fields={form} />
      <small>{`On ${page}`}</small>
    </>
  );
}

function Write({ request, cause, objection }: { request: Api['WritesShown']; cause?: string; objection?: string }) {
  return (
    <>
      {objection && <Warning>{sentence(objection)}</Warning>}
      <p>
        <strong>{`${request.method} ${request.url}`}</strong>
      </p>
      <Values fields={request.fields} />
      {request.partial && <small>It holds more that can’t be shown.</small>}
      {cause && <small>{`Caused by: ${cause}`}</small>}
    </>
  );
}

/** The middle of a card. It says so if it has no room for all, since a scroll bar may not be drawn. */
function ScrollingBody({ children }: { children: ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  const [more, setMore] = useState(false);
  const measure = () => {
    if (box.current) setMore(box.current.scrollHeight - box.current.scrollTop - box.current.clientHeight > 4);
  };
  useEffect(() => {
    const watcher = new ResizeObserver(measure);
    if (box.current) watcher.observe(box.current);
    return () => watcher.disconnect();
  }, []);
  return (
    <div class="middle">
      <div ref={box} class="asked stack" role="group" aria-label="What will happen" tabIndex={0} onScroll={measure}>
        {children}
      </div>
      {more && <span class="badge warn">Scroll for more</span>}
    </div>
  );
}

/** It never takes the focus: a person who is typing must not approve something with their next Enter. */
export function Approval({ conversation, question }: { conversation: string; question: Event }) {
  const deciding = useAction();
  const [decided, setDecided] = useState(false);
  const disabled = !useArmed() || decided;
  const [, kind = 'site', name] = /^(?:(tool|write):)?(.*)$/s.exec(question.subject ?? '') ?? [];
  const answer = (answer: Api['Decision']['answer']) => async () => {
    if (await deciding.run(() => api.post(at`/v1/conversations/${conversation}/approvals/${question.approval ?? ''}`, { answer }))) setDecided(true);
  };
  const title = kind === 'write' ? `Send this to ${name}?` : kind === 'tool' ? `Use the tool ${name}?` : `Act on ${name}?`;
  const { intent, request, detail: objection } = question;
  return (
    <div class="approval stack" role="group" aria-label="Approval">
      <h2>
        <Icon name="shield" />
        <span role="alert">{title}</span>
      </h2>
      <ScrollingBody>
        {intent ? <Action intent={intent} /> : request ? <Write request={request} cause={question.title} objection={objection} /> : <pre>{question.text}</pre>}
      </ScrollingBody>
      <Problem error={deciding.error} />
      <div class="answers">
        <Button kind="primary" disabled={disabled} onClick={answer('once')}>
          {kind === 'write' ? 'Send it' : 'Allow once'}
        </Button>
        {!objection && (
          <Button disabled={disabled} onClick={answer('session')}>
            {kind === 'write' ? 'Later ones too' : 'For this session'}
          </Button>
        )}
        {kind !== 'write' && <Button disabled={disabled} onClick={answer('always')}>Always allow</Button>}
        <Button disabled={disabled} onClick={answer('no')}>Don’t allow</Button>
      </div>
    </div>
  );
}
