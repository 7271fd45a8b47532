import { Field, FieldError } from '../ui/forms';

/** How often a task is added, as the form has it. */
export interface Repeat {
  often: string;
  time: string;
  cron: string;
}

export const once: Repeat = { often: 'once', time: '06:00', cron: '' };

/** The choices that have a time of day, by their weekdays in cron. */
const days: Record<string, string> = { '*': 'Every day', '1-5': 'Monday to Friday', mon: 'Every Monday' };

const zone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** The line of cron for a choice. It is empty for a task that is added once. */
export function cronOf({ often, time, cron }: Repeat): string {
  if (often === 'once') return '';
  if (often === 'cron') return cron.trim();
  if (!(often in days)) return often;
  const [, hour, minute] = /^([01]?\d|2[0-3])[:.]([0-5]\d)$/.exec(time.trim()) ?? [];
  if (!hour || !minute) throw new FieldError('time', 'Write a time of day like 06:00 or 17:30.');
  return `TZ=${zone()} ${Number(minute)} ${Number(hour)} * * ${often}`;
}

/** Puts a line of cron into words if the form could have made it, and otherwise names its time zone. */
export function describeCron(line: string): string {
  if (line === '@hourly') return 'Every hour';
  const [, named, rest = ''] = /^(?:(?:CRON_)?TZ=(\S+) )?(.*)$/.exec(line) ?? [];
  const [, minute = '', hour = '', weekdays = ''] = /^(\d+) (\d+) \* \* (\S+)$/.exec(rest) ?? [];
  const words = days[weekdays] ? `${days[weekdays]} at ${hour.padStart(2, '0')}:${minute.padStart(2, '0')}` : rest;
  return rest.startsWith('@every') ? rest.replace('@e', 'E') : `${words} (${named ?? 'UTC'})`;
}

export function RepeatFields({ value, onInput }: { value: Repeat; onInput: (value: Repeat) => void }) {
  const options = { once: 'Once, now', '@hourly': 'Every hour', ...days, cron: 'By a line of cron' };
  return (
    <>
      <Field label="Run it" value={value.often} onInput={(often) => onInput({ ...value, often })} options={options} />
      {value.often in days && <Field label="At" name="time" required value={value.time} onInput={(time) => onInput({ ...value, time })} hint={`In the time zone ${zone()}`} />}
      {value.often === 'cron' && (
        <Field label="Cron line" name="cron" required value={value.cron} onInput={(cron) => onInput({ ...value, cron })} placeholder="0 6 * * 1-5" hint="In UTC, unless it begins like TZ=Europe/Oslo" />
      )}
    </>
  );
}
