import type { ComponentType } from 'preact';
import type { IconName } from '../ui/Icon';

/** A page is shown at #/path, and gets the parts of the address after that. */
interface PageEntry {
  path: string;
  title: string;
  icon: IconName;
  view: ComponentType<{ rest: string[] }>;
}

export const pages: PageEntry[] = [
  // Chat, Browsers, Runs, Procedures

  // Fleet

  // Settings
];
