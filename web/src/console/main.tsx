import { render } from 'preact';
import { api, ApiError, connect } from '../api/client';
import { FieldError } from '../ui/forms';
import { followTheme } from '../ui/theme';
import { Shell } from './Shell';
import { SignIn } from './SignIn';

const url = location.origin;

function open(token: string) {
  connect({ url, token }, (error) => error.status === 401 && askForToken(true));
  render(<Shell />, document.body);
}

function askForToken(refused: boolean) {
  sessionStorage.removeItem('token');
  localStorage.removeItem('token');
  render(<SignIn refused={refused} onToken={signIn} />, document.body);
}

/** A browser refuses to send a header with any other character, and that would look like a server that is down. */
const couldBeToken = (token: string) => /^[ -~]+$/.test(token);

async function signIn(token: string, remember: boolean) {
  const wrong = new FieldError('token', 'That is not this server’s token. Paste the whole link, from the machine where this errand runs.');
  if (!couldBeToken(token)) throw wrong;
  connect({ url, token }, () => undefined);
  await api.get('/v1/browsers').catch((error: unknown) => {
    throw error instanceof ApiError && error.status === 401 ? wrong : error;
  });
  (remember ? localStorage : sessionStorage).setItem('token', token);
  open(token);
}

/** Takes the token out of a link like #token=…&to=/runs, so that it stays out of the history. */
function takeLink(): boolean {
  const link = new URLSearchParams(location.hash.slice(1));
  const token = link.get('token');
  if (!token) return false;
  sessionStorage.setItem('token', token);
  location.replace(`#${link.get('to') ?? '/'}`);
  if (couldBeToken(token)) open(token);
  else askForToken(true);
  return true;
}

followTheme();
addEventListener('hashchange', takeLink);
if (!takeLink()) {
  const token = sessionStorage.getItem('token') ?? localStorage.getItem('token');
  if (token) open(token);
  else askForToken(false);
}
