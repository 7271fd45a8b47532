import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import './clicks';
import { Icon, type IconName } from './Icon';
import { Spinner } from './states';

interface ButtonProps {
  kind?: 'primary' | 'quiet' | 'danger';
  icon?: IconName;
  /** Names a button that shows only its icon. */
  label?: string;
  small?: boolean;
  busy?: boolean;
  disabled?: boolean;
  submit?: boolean;
  onClick?: () => unknown;
  children?: ComponentChildren;
}

export function Button({ kind, icon, label, small, busy, disabled, submit, onClick, children }: ButtonProps) {
  const pending = useRef(false);
  const press = async () => {
    if (busy || pending.current) return;
    pending.current = true;
    try {
      await onClick?.();
    } finally {
      pending.current = false;
    }
  };
  return (
    <button
      type={submit ? 'submit' : 'button'}
      class={['button', kind, small && 'small', !children && 'square'].filter(Boolean).join(' ')}
      aria-label={label}
      title={label}
      aria-busy={busy}
      disabled={disabled}
      onClick={press}
    >
      {busy ? <Spinner /> : icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
