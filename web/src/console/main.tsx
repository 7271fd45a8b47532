import { render } from 'preact';
import { accepts, connect } from '../api/client';
import { FieldError } from '../ui/forms';
import { followTheme } from '../ui/theme';
import { Shell } from './Shell';
import { SignIn } from './SignIn';

const url = location.origin;

function open(token: string) {
  connect({ url, token }, (error) => {
    if (error.status !== 401) return;
    forget(token);
    askForToken(true);
  });
  render(<Shell />, document.body);
}

function forget(token: string) {
  for (const storage of [sessionStorage, localStorage]) {
    if (storage.getItem('token') === token) storage.removeItem('token');
  }
}

function askForToken(refused: boolean) {
  render(<SignIn refused={refused} onToken={signIn} />, document.body);
}

async function signIn(token: string, remember: boolean) {
  if (!(await accepts({ url, token }))) throw new FieldError('token', 'That is not this server’s token. Paste the whole link, from the machine where this errand runs.');
  (remember ? localStorage : sessionStorage).setItem('token', token);
  open(token);
}

function openWithStoredToken(linkRefused: boolean) {
  const token = sessionStorage.getItem('token') ?? localStorage.getItem('token');
  if (token) open(token);
  else askForToken(linkRefused);
}

/** A link's token is tried before it is stored, so that an old link doesn't cost a token that works. */
async function openWithLink(token: string) {
  const accepted = await accepts({ url, token }).catch(() => true); // the console itself tells of a server that is down
  if (accepted) sessionStorage.setItem('token', token);
  openWithStoredToken(!accepted);
}

/** Takes the token out of a link like #token=…&to=/runs, so that it stays out of the history. */
function takeLink(): boolean {
  const link = new URLSearchParams(location.hash.slice(1));
  const token = link.get('token');
  if (!token) return false;
  location.replace(`#${link.get('to') ?? '/'}`);
  void openWithLink(token);
  return true;
}

followTheme();
addEventListener('hashchange', takeLink);
if (!takeLink()) openWithStoredToken(false);
