import { useState } from 'preact/hooks';
import { Choice } from '../ui/forms';
import { Page } from '../ui/layout';
import { savedTheme, setTheme } from '../ui/theme';
import { Models } from './Models';
import { Servers } from './Servers';
import { Tools } from './Tools';
import { Secrets, Sites } from './Trust';

const sections = [
  ['models', 'Models', Models],
  ['tools', 'Tools', Tools],
  ['mcp', 'MCP servers', Servers],
  ['sites', 'Trusted sites', Sites],
  ['secrets', 'Secrets', Secrets],
] as const;

export function ThemeChoice() {
  const [theme, choose] = useState(savedTheme);
  return (
    <Choice
      label="Theme"
      value={theme}
      options={[['system', 'System'], ['light', 'Light'], ['dark', 'Dark']]}
      onChange={(chosen) => {
        setTheme(chosen);
        choose(chosen);
      }}
    />
  );
}

export function SettingsPage({ rest }: { rest: string[] }) {
  const [current, , Section] = sections.find(([path]) => path === rest[0]) ?? sections[0];
  return (
    <div class="narrow">
      <Page title="Settings" actions={<ThemeChoice />}>
        <nav class="tabs" aria-label="Settings">
          {sections.map(([path, title]) => (
            <a key={path} href={`#/settings/${path}`} aria-current={path === current ? 'page' : undefined}>
              {title}
            </a>
          ))}
        </nav>
        <Section />
      </Page>
    </div>
  );
}
