import type { ComponentType } from 'preact';
import { BrowsersPage } from '../live/BrowsersPage';
import { RunsPage } from '../runs/RunsPage';
import { SettingsPage } from '../settings/SettingsPage';
import { Fleet } from '../fleet/Fleet';
import type { IconName } from '../ui/Icon';
import { Watches } from '../watches/Watches';
import { ChatPage } from './ChatPage';
import { ProceduresPage } from './ProceduresPage';

/** A page is shown at #/path, and gets the parts of the address after that. */
interface PageEntry {
  path: string;
  title: string;
  icon: IconName;
  view: ComponentType<{ rest: string[] }>;
}

export const pages: PageEntry[] = [
  { path: 'chat', title: 'Chat', icon: 'chat', view: ChatPage },
  { path: 'browsers', title: 'Browsers', icon: 'browser', view: BrowsersPage },
  { path: 'runs', title: 'Runs', icon: 'runs', view: RunsPage },
  { path: 'procedures', title: 'Procedures', icon: 'repeat', view: ProceduresPage },

  // Fleet
  { path: 'fleet', title: 'Fleet', icon: 'fleet', view: Fleet },
  { path: 'watches', title: 'Watches', icon: 'eye', view: Watches },

  { path: 'settings', title: 'Settings', icon: 'settings', view: SettingsPage },
];
