import { api, at } from '../api/client';
import { go } from '../console/route';
import { Badge, type Tone } from '../ui/badges';
import { Button } from '../ui/Button';
import { useAction } from '../ui/hooks';
import { MessageText, Problem, Warning } from '../ui/states';
import type { Login, Slot } from './types';

/** A large fleet shows those that need a person, and then as many as fit. */
const maxShown = 24;

const states: Record<Slot['state'], [Tone, string]> = {
  cold: ['plain', 'Not started'],
  idle: ['plain', 'Idle'],
  busy: ['info', 'Busy'],
  signing_in: ['warn', 'Signing in'],
  broken: ['bad', 'Broken'],
};
const health: Record<Login['health'], [Tone, string]> = { green: ['good', 'signed in'], yellow: ['warn', 'in doubt'], red: ['bad', 'signed out'] };

const troubled = (slot: Slot) => slot.state === 'broken' || slot.logins.some((login) => login.health === 'red');

function SlotCard({ slot }: { slot: Slot }) {
  const work = useAction();
  const [tone, text] = states[slot.state];
  const signIn = (login: Login) =>
    work.run(async () => {
      const browser = await api.post<{ name: string }>('/v1/fleet/sign-in', { slot: slot.name, login: login.name });
      go(at`#/browsers/${browser.name}`);
    });
  return (
    <li class="card stack">
      <div class="row spread">
        <h3 class="grow">{slot.name}</h3>
        {slot.task ? <a href={at`#/fleet/${slot.task}`}>Task {slot.task}</a> : null}
        <Badge tone={tone}>{text}</Badge>
      </div>
      {slot.problem && <small>{slot.problem}</small>}
      {slot.logins.map((login) => (
        <div key={login.name} class="row spread" title={login.reason}>
          <span class={`key ${health[login.health][0]}`}>
            {login.name}: {health[login.health][1]}
          </span>
          {login.health === 'red' && (
            <Button small busy={work.busy} onClick={() => signIn(login)}>
              Sign in
            </Button>
          )}
        </div>
      ))}
      <Problem error={work.error} />
    </li>
  );
}

export function Slots({ slots }: { slots: Slot[] }) {
  const ordered = [...slots.filter(troubled), ...slots.filter((slot) => !troubled(slot))];
  return (
    <section class="stack">
      <h2>Slots</h2>
      {slots.length === 0 ? (
        <Warning>
          <MessageText text="No worker is running, so tasks wait. `errand serve` starts one." />
        </Warning>
      ) : (
        <ul class="slots">
          {ordered.slice(0, maxShown).map((slot) => (
            <SlotCard key={slot.name} slot={slot} />
          ))}
        </ul>
      )}
      {slots.length > maxShown && (
        <p class="muted">
          <MessageText text={`${slots.length - maxShown} more are listed by \`errand fleet status\`.`} />
        </p>
      )}
    </section>
  );
}
