import { at } from '../api/client';
import { send } from '../chat/turns';
import { go } from './route';

/** Replays a procedure in a new chat, and turns to that. */
export async function replay(name: string, values: Record<string, string>) {
  const conversation = await send(undefined, { mode: 'replay', text: name, values });
  go(at`#/chat/${conversation}`);
}
