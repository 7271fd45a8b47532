import { useState } from 'preact/hooks';
import { Field, Form } from '../ui/forms';
import { Logo } from '../ui/Icon';
import { Warning } from '../ui/states';

/** Finds the token in a link, or in other text that has one, and otherwise takes the text for the token. */
function tokenIn(text: string): string {
  const [, fragment] = /#(token=[^\s"']*)/.exec(text) ?? [];
  return new URLSearchParams(fragment).get('token') ?? text.trim();
}

export function SignIn({ refused, onToken }: { refused: boolean; onToken: (token: string, remember: boolean) => Promise<void> }) {
  const [text, setText] = useState('');
  const [remember, setRemember] = useState(false);
  return (
    <main class="gate stack">
      <Logo />
      <h1>Open your console</h1>
      <p class="muted">
        Run <code>errand serve link</code> on the machine where errand runs, and paste what it prints.
      </p>
      {refused && !text && <Warning>The link that you used is not for this server, or its token has changed.</Warning>}
      <Form action="Open" onSubmit={() => onToken(tokenIn(text), remember)}>
        <Field label="Link or token" name="token" type="password" required value={text} onInput={setText} />
        <label class="row">
          <input type="checkbox" checked={remember} onChange={() => setRemember(!remember)} />
          Remember it in this browser
        </label>
      </Form>
    </main>
  );
}
