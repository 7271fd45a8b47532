import type { ComponentChildren } from 'preact';
import { Button } from '../ui/Button';
import { Icon, type IconName } from '../ui/Icon';
import { Spinner } from '../ui/states';

interface Props {
  icon: IconName | 'busy';
  text: string;
  detail?: string;
  /** The label of the button that takes it out of the message. */
  removal?: string;
  onRemove?: () => unknown;
  children?: ComponentChildren;
}

/** Something that will go along with the message. */
export function Chip({ icon, text, detail, removal, onRemove, children }: Props) {
  return (
    <div class="chip">
      {icon === 'busy' ? <Spinner /> : <Icon name={icon} />}
      <span class="grow clip" title={text.slice(0, 500)}>
        {text.slice(0, 500)}
      </span>
      {detail && <small>{detail}</small>}
      {children}
      {onRemove && <Button kind="quiet" small icon="close" label={removal} onClick={onRemove} />}
    </div>
  );
}
