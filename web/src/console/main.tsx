import { render } from 'preact';
import { api, ApiError, connect } from '../api/client';
import { followTheme } from '../ui/theme';
import { Shell } from './Shell';
import { SignIn } from './SignIn';

const url = location.origin;

function open(token: string) {
  connect({ url, token }, (error) => error.status === 401 && askForToken());
  render(<Shell />, document.body);
}

function askForToken() {
  sessionStorage.removeItem('token');
  localStorage.removeItem('token');
  render(<SignIn onToken={signIn} />, document.body);
}

async function signIn(token: string, remember: boolean) {
  connect({ url, token }, () => undefined);
  await api.get('/v1/browsers').catch((error: unknown) => {
    throw error instanceof ApiError && error.status === 401 ? new Error('That is not this server’s token.') : error;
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
  open(token);
  return true;
}

followTheme();
addEventListener('hashchange', takeLink);
if (!takeLink()) {
  const token = sessionStorage.getItem('token') ?? localStorage.getItem('token');
  if (token) open(token);
  else askForToken();
}
