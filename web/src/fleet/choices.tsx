import { api } from '../api/client';
import type { Api } from '../api/types';
import { useDraft } from '../ui/drafts';
import { Field } from '../ui/forms';
import { useLoad } from '../ui/hooks';

export type Choices = Api['FleetChoices'];
export type Work = Api['WorkChoice'];
type Values = Record<string, string>;

export const useChoices = () => useLoad(() => api.get<Choices>('/v1/fleet/choices'));

/** The options of a menu, after one for no choice. */
export function menu(none: string, names: string[]): Record<string, string> {
  return { '': none, ...Object.fromEntries(names.map((name) => [name, name])) };
}

/** The values for a procedure's or a template's variables that differ from their defaults. */
export function givenValues(variables: Work['variables'], typed: Values): Values {
  return Object.fromEntries(variables.flatMap(({ name, default: usual }) => (typed[name] === undefined || typed[name] === usual ? [] : [[name, typed[name]]])));
}

/** The draft of some variables' values. It stays off the disk if one of them is a secret, which might be typed in clear. */
export function useValues(key: string, variables: Work['variables']) {
  return useDraft<Values>(key, {}, { secret: variables.some(({ secret }) => secret) });
}

export function VariableFields({ variables, values, onInput }: { variables: Work['variables']; values: Values; onInput: (values: Values) => void }) {
  return (
    <>
      {variables.map(({ name, default: usual, required, secret, description }) => (
        <Field
          key={name}
          label={name}
          name={`vars.${name}`}
          multiline={!secret}
          required={required && !secret}
          value={values[name] ?? usual}
          onInput={(value) => onInput({ ...values, [name]: value })}
          hint={secret ? 'Not the password itself: add that to Secrets under Settings, and write {{secret.NAME}} here.' : description}
        />
      ))}
    </>
  );
}
