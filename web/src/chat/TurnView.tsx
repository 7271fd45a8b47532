import { useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { SaveProcedure } from '../procedures/SaveProcedure';
import { Badge, QuotesCheckedBadge, StatusBadge, VerifiedBadge } from '../ui/badges';
import { Button } from '../ui/Button';
import { dollars, duration, hostOf } from '../ui/format';
import { useAction } from '../ui/hooks';
import { Icon } from '../ui/Icon';
import { MessageText, Problem, Warning, Warnings } from '../ui/states';
import { Activity } from './Activity';
import { Approval } from './Approval';
import { canResend, type Host, resend } from './host';
import { Markdown } from './Markdown';
import { Output } from './Output';
import { Plan } from './Plan';
import { Question } from './Question';
import { Criteria, Receipt } from './Receipt';
import type { Source } from './source';
import { type Turn, writesOf } from './turns';
import { UserMessage } from './UserMessage';

function Quote({ source, mark, place, host }: { source: Source; mark?: number; place: string; host: Host }) {
  return (
    <li>
      <button type="button" class="quote" title="Show this passage" onClick={() => host.showSource(source)}>
        {mark ? <span class="mark">{mark}</span> : <Icon name="check" />}
        <span class="grow">
          <q>{source.quote}</q>
          <small class="clip">{place}</small>
        </span>
      </button>
    </li>
  );
}

function placeOf(citation: Api['AskCitation']): string {
  const where = citation.page ? `Page ${citation.page}` : citation.time ? `At ${citation.time}` : citation.heading;
  return [where, hostOf(citation.url), citation.inferred && 'matched by errand'].filter(Boolean).join(' · ');
}

function Copy({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  // A console that is reached over plain HTTP from another machine has no clipboard.
  return isSecureContext ? <Button kind="quiet" small icon={copied ? 'check' : 'copy'} label={copied ? 'Copied' : 'Copy the answer'} onClick={copy} /> : null;
}

/** Tells the person how to get a task past something that only they can do. */
function TakeOver({ conversation, onTaken }: { conversation: string; onTaken: () => void }) {
  const taking = useAction();
  const take = () => taking.run(() => api.put(at`/v1/browsers/${conversation}/control`, { control: 'person' }).then(onTaken));
  return (
    <>
      <div class="note info">
        <Icon name="pointer" />
        <span>Take over the browser, do your part, and hand it back. The task then goes on by itself.</span>
        <Button small onClick={take}>Take over now</Button>
      </div>
      <Problem error={taking.error} />
    </>
  );
}

/** How a turn ended, and what has checked that. */
function Badges({ mode, result }: { mode: Api['Event']['mode']; result: Api['AgentResult'] }) {
  const { status, cause, verified, criteria } = result;
  if (cause === 'interrupted') return <StatusBadge status="interrupted" />;
  if (mode === 'ask' && status === 'done') return <QuotesCheckedBadge />;
  if (mode === 'ask' && status === 'partial' && !cause) return <Badge tone="warn">Not confirmed</Badge>;
  const isPlainReply = mode === 'chat' && status === 'done';
  const claimsWork = status === 'done' || status === 'partial';
  const judged = criteria?.some((criterion) => criterion.verdict);
  return (
    <>
      {!isPlainReply && <StatusBadge status={status} />}
      {(verified || (claimsWork && !judged)) && <VerifiedBadge verified={verified} />}
    </>
  );
}

interface Props {
  conversation: string;
  turn: Turn;
  latest: boolean;
  host: Host;
}

function Ending({ conversation, turn, end, result, latest, host }: Props & { end: Api['Event']; result: Api['AgentResult'] }) {
  const retrying = useAction();
  const { run, message } = turn;
  const stopped = result.cause === 'interrupted';
  const figures = [result.duration_ms > 0 && duration(result.duration_ms), result.usage.cost_usd > 0 && dollars(result.usage.cost_usd)];
  if (message.mode === 'replay' && !result.usage.input_tokens) figures.push('no model');
  const save = run && message.mode === 'task' && result.status === 'done' && <SaveProcedure small run={run} task={message.text ?? ''} savable={end.savable} notes={end.notes} />;
  const offersSaving = result.verified && end.savable && !turn.replaced;
  return (
    <>
      {run && <Output run={run} of={result} />}
      {result.evidence.length > 0 && !end.citations && (
        <ul class="quotes" aria-label="Evidence">
          {result.evidence.map((found, i) => <Quote key={i} source={found} place={`Found on ${hostOf(found.url) || 'the page'}`} host={host} />)}
        </ul>
      )}
      {end.citations && (
        <ul class="quotes" aria-label="Sources">
          {end.citations.map((cited) => <Quote key={cited.number} source={cited} mark={cited.number} place={placeOf(cited)} host={host} />)}
        </ul>
      )}
      <Receipt of={{ ...result, writes: writesOf(turn) }} />
      <Warnings texts={result.warnings} />
      {result.reason && !stopped && (result.status === 'failed' ? <Problem error={result.reason} /> : <Warning><MessageText text={result.reason} /></Warning>)}
      {latest && end.awaits_hand_back && host.showBrowser && <TakeOver conversation={conversation} onTaken={host.showBrowser} />}
      {offersSaving && (
        <div class="offer row">
          <span class="grow">Need this again? A procedure repeats it without a model.</span>
          {save}
        </div>
      )}
      <Problem error={retrying.error} />
      <div class="row ending">
        <Badges mode={message.mode} result={result} />
        <small class="grow">{figures.filter(Boolean).join(' · ')}</small>
        <div class="row actions">
          {latest && message.mode === 'task' && (stopped || result.status === 'blocked') && (
            <Button small icon="play" onClick={() => host.goOn(turn)}>
              Go on
            </Button>
          )}
          {!offersSaving && save}
          {latest && canResend(host, turn) && <Button kind="quiet" small icon="reload" label="Retry" onClick={() => retrying.run(() => resend(host, turn))} />}
          {result.answer && !stopped && <Copy text={result.answer} />}
          {run && <Button kind="quiet" small icon="runs" label="See the run" onClick={() => host.showRun(run)} />}
        </div>
      </div>
    </>
  );
}

export function TurnView(props: Props) {
  const { conversation, turn, host } = props;
  const { end } = turn;
  const answer = end?.result?.cause === 'interrupted' ? turn.text : end?.result?.answer || turn.text;
  const cite = (number: number) => {
    const citation = end?.citations?.find((cited) => cited.number === number);
    return citation && (
      <button type="button" class="mark" aria-label={`Source ${number}`} title={citation.quote} onClick={() => host.showSource(citation)}>
        {number}
      </button>
    );
  };
  return (
    <article class="turn stack" aria-busy={!end}>
      <UserMessage {...props} />
      <Activity turn={turn} />
      {turn.plan && end?.result?.status !== 'done' && <Plan plan={turn.plan} />}
      {!end && turn.criteria && <Criteria criteria={turn.criteria} working />}
      {!end && turn.writes.length > 0 && <Receipt of={{ writes: turn.writes }} />}
      {turn.question && <Question key={turn.question.question} conversation={conversation} question={turn.question} />}
      {turn.approvals.map((question) => <Approval key={question.approval} conversation={conversation} question={question} />)}
      {answer && answer !== end?.result?.reason && <Markdown text={answer} cite={cite} />}
      {end?.result && <Ending {...props} end={end} result={end.result} />}
    </article>
  );
}
