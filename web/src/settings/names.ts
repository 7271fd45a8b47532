import { ApiError } from '../api/client';
import { FieldError } from '../ui/forms';

/** A name becomes part of a request's path, where one such as ".." would never reach the server's own check. */
export function checkName(name: string, pattern: RegExp, allowed: string) {
  if (!pattern.test(name) || name.length > 64) throw new FieldError('name', `Use up to 64 ${allowed}.`);
}

export const isNameInUse = (error: unknown) => error instanceof ApiError && error.status === 409 && error.fault?.field === 'name';
