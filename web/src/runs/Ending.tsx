import type { Api } from '../api/types';
import { Markdown } from '../chat/Markdown';
import { Output } from '../chat/Output';
import { Receipt } from '../chat/Receipt';
import { hostOf } from '../ui/format';
import { Card } from '../ui/layout';
import { Problem, Warning, Warnings, MessageText } from '../ui/states';

const titles: Record<string, string> = {
  failed: 'Why it failed',
  crashed: 'It was cut off',
  partial: 'How far it got',
  blocked: 'What it needs',
  interrupted: 'It was stopped',
};

/** How a run ended: its reason, answer, data, files, evidence and receipt. */
export function Ending({ run, result }: { run: Api['Run']; result: Api['AgentResult'] }) {
  const { status, reason, answer, question } = result;
  return (
    <Card title={titles[run.status ?? ''] ?? 'Result'}>
      {reason && (status === 'failed' ? <Problem error={reason} /> : <Warning><MessageText text={reason} /></Warning>)}
      {answer && answer !== reason && <Markdown text={answer} />}
      {question && !`${reason} ${answer}`.includes(question) && <p>{question}</p>}
      <Output run={run.id} of={result} />
      {result.evidence.map(({ quote, url }, i) => (
        <small key={i}>
          <q>{quote}</q> · found on {hostOf(url) || 'the page'}
        </small>
      ))}
      <Receipt of={result} />
      <Warnings texts={result.warnings} />
    </Card>
  );
}
