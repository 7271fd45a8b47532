import { useEffect, useRef, useState } from 'preact/hooks';
import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Badge } from '../ui/badges';
import { Button } from '../ui/Button';
import { hostOf, webAddress } from '../ui/format';
import { useAction } from '../ui/hooks';
import { Problem } from '../ui/states';
import { type Live, useLive } from './useLive';
import { Viewport } from './Viewport';

function PageDialog({ scene, send }: { scene: Api['BrowserScene']; send: Live['send'] }) {
  const [text, setText] = useState(scene.default ?? '');
  const answer = (accept: boolean) => send({ kind: 'dialog', accept, text });
  return (
    <div class="note info row" role="alert">
      <span>The page asks: {scene.message || 'Leave this page?'}</span>
      {scene.control === 'person' && (
        <form
          class="row"
          onSubmit={(event) => {
            event.preventDefault();
            answer(true);
          }}
        >
          {scene.dialog === 'prompt' && <input class="input" aria-label="Your answer" value={text} onInput={(event) => setText(event.currentTarget.value)} />}
          <Button small submit>OK</Button>
          {scene.dialog !== 'alert' && <Button small onClick={() => answer(false)}>Cancel</Button>}
        </form>
      )}
    </div>
  );
}

/** The path comes first, since the tabs of one site differ only there. */
function tabName(address: string): string {
  const page = webAddress(address)?.pathname.split('/').findLast(Boolean);
  return [page, hostOf(address)].filter(Boolean).join(' · ') || 'New tab';
}

const states = {
  agent: ['good', 'Live', 'Take over to sign in or to pass a check. errand waits until you hand back.'],
  paused: ['warn', 'Paused', 'errand begins no action until you resume.'],
  person: ['info', 'You’re in control', 'Click and type in the page. Shift+Esc takes the keyboard out of it.'],
} as const;

/** `personOnly` is for a browser that has no agent to hand it back to. */
export function LiveView({ name, personOnly }: { name: string; personOnly?: boolean }) {
  const live = useLive(name);
  const { scene, send } = live;
  const handing = useAction();
  const frame = useRef<HTMLElement>(null);
  const control = (scene?.control ?? 'agent') as keyof typeof states;
  const [tone, state, hint] = states[control];
  const driving = control === 'person';
  const url = scene?.tabs[scene.tab] ?? '';
  const [address, setAddress] = useState(url);
  useEffect(() => setAddress(url), [url]);
  const hand = (to: keyof typeof states) => () => handing.run(() => api.put(at`/v1/browsers/${name}/control`, { control: to }));
  return (
    <section class="live stack" aria-label="Browser" ref={frame}>
      {!personOnly && (
        <div class="row">
          <span class="grow" role="status">{scene ? <Badge tone={tone}>{state}</Badge> : <Badge>Connecting</Badge>}</span>
          {!driving && (
            <Button small icon={control === 'paused' ? 'play' : 'pause'} disabled={!scene} onClick={hand(control === 'paused' ? 'agent' : 'paused')}>
              {control === 'paused' ? 'Resume' : 'Pause'}
            </Button>
          )}
          <Button small kind="primary" icon={driving ? 'check' : 'pointer'} disabled={!scene} onClick={hand(driving ? 'agent' : 'person')}>
            {driving ? 'Hand back' : 'Take over'}
          </Button>
        </div>
      )}
      <Problem error={handing.error ?? live.error} />
      {scene?.dialog && <PageDialog key={scene.message} scene={scene} send={send} />}
      <div class="window">
        {scene && scene.tabs.length > 1 && (
          <div class="row strip" role="group" aria-label="Tabs">
            {scene.tabs.map((tab, i) => (
              <button key={i} type="button" class="clip" title={tab} aria-pressed={i === scene.tab} disabled={!driving} onClick={() => send({ kind: 'tab', tab: i })}>
                {tabName(tab)}
              </button>
            ))}
          </div>
        )}
        <form
          class="row address"
          onSubmit={(event) => {
            event.preventDefault();
            if (driving) send({ kind: 'open', text: address });
          }}
        >
          <Button kind="quiet" small icon="back" label="Back" disabled={!driving} onClick={() => send({ kind: 'back' })} />
          <Button kind="quiet" small icon="reload" label="Reload" disabled={!driving} onClick={() => send({ kind: 'reload' })} />
          <input class="grow" aria-label="Address" readOnly={!driving} spellcheck={false} value={address} onInput={(event) => setAddress(event.currentTarget.value)} />
        </form>
        <Viewport live={live} onLeave={() => frame.current?.querySelector<HTMLElement>('.primary, .address input')?.focus()} />
      </div>
      <small>{hint}</small>
    </section>
  );
}
