import { useState } from 'preact/hooks';
import { Field, Form } from '../ui/controls';
import { Logo } from '../ui/Icon';

export function SignIn({ onToken }: { onToken: (token: string, remember: boolean) => Promise<void> }) {
  const [text, setText] = useState('');
  const [remember, setRemember] = useState(false);
  const [, inLink] = text.split('#token=');
  return (
    <main class="gate stack">
      <Logo />
      <h1>Open your console</h1>
      <p class="muted">
        Run <code>errand serve link</code> on the machine where errand runs, and paste what it prints.
      </p>
      <Form action="Open" onSubmit={async () => onToken(inLink ? decodeURIComponent(inLink.trim()) : text.trim(), remember)}>
        <Field label="Link or token" type="password" required value={text} onInput={setText} />
        <label class="row">
          <input type="checkbox" checked={remember} onChange={() => setRemember(!remember)} />
          Remember it in this browser
        </label>
      </Form>
    </main>
  );
}
