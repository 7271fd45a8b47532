import type { Api } from '../api/types';
import { FieldError } from '../ui/forms';

/**
 * Splits a command line into words as a shell does, but expands nothing. Quotes may begin within a word, as in --x="a b".
 * A backslash escapes only a quote or a space, so that a Windows path stays whole.
 */
function splitCommand(line: string): string[] {
  const piece = /\s+|"((?:\\"|[^"])*)"|'([^']*)'|\\(["' ])|([^"'])/gy;
  const words: string[] = [];
  let [inWord, end] = [false, 0];
  for (const [text, double, single, escaped, plain] of line.matchAll(piece)) {
    const part = double?.replaceAll('\\"', '"') ?? single ?? escaped ?? plain;
    if (part !== undefined) words.push((inWord ? words.pop() : '') + part);
    inWord = part !== undefined;
    end += text.length;
  }
  if (end < line.length) throw new FieldError('url', `A quote (${line.charAt(end)}) is opened and never closed.`);
  return words;
}

function pairsOf(lines: string): Record<string, string> {
  const pairs: Record<string, string> = {};
  lines.split('\n').forEach((line, i) => {
    if (!line.trim()) return;
    const [, name, value = ''] = /^\s*(?:export\s+)?([\w-]+)\s*[:=]\s*(.*?)\s*$/.exec(line) ?? [];
    if (!name) throw new FieldError('lines', `Write line ${i + 1} like \`NAME=value\`, or for an address like \`Authorization: Bearer KEY\`.`);
    pairs[name] = value.replace(/^(["'])(.*)\1$/, '$2');
  });
  return pairs;
}

/** Makes an MCP server's entry from a command line or an address, and lines of variables or headers. */
export function serverEntry(where: string, lines: string): Api['NewMCPServer'] {
  if (/^\w+:\/\//.test(where)) return { url: where, headers: pairsOf(lines) };
  const env = pairsOf(lines);
  const words = splitCommand(where);
  // As in a shell, variables may stand before the command.
  for (let match; (match = /^(\w+)=(.*)$/s.exec(words[0] ?? '')); words.shift()) env[match[1] ?? ''] = match[2] ?? '';
  const [command, ...args] = words;
  if (!command) throw new FieldError('url', 'Name the program to run, or give an address that begins with https://.');
  return { command, args, env };
}
