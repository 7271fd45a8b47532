import { useRef } from 'preact/hooks';
import { Icon, Logo } from '../ui/Icon';
import { Page } from '../ui/layout';
import { pages } from './pages';
import { Recent } from './Recent';
import { useRoute } from './route';

export function Shell() {
  const [path = 'chat', ...rest] = useRoute();
  const main = useRef<HTMLElement>(null);
  const View = pages.find((page) => page.path === path)?.view;
  return (
    <div class="shell">
      <header class="sidebar">
        <button type="button" class="button skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <div class="brand">
          <Logo />
          errand
        </div>
        <nav class="pages" aria-label="Pages">
          {pages.map((page) => (
            <a key={page.path} href={`#/${page.path}`} aria-current={page.path === path ? 'page' : undefined}>
              <Icon name={page.icon} />
              {page.title}
            </a>
          ))}
        </nav>
        <Recent current={path === 'chat' ? rest[0] : undefined} />
      </header>
      <main ref={main} tabIndex={-1}>
        {View ? <View rest={rest} /> : <Page title="There is no such page" back={['#/chat', 'Chat']} />}
      </main>
    </div>
  );
}
