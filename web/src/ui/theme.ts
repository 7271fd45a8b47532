export type Theme = 'system' | 'light' | 'dark';

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

export function savedTheme(): Theme {
  const theme = localStorage.getItem('theme');
  return theme === 'light' || theme === 'dark' ? theme : 'system';
}

function paint() {
  const theme = savedTheme();
  document.documentElement.classList.toggle('dark', theme === 'system' ? systemIsDark.matches : theme === 'dark');
}

export function setTheme(theme: Theme) {
  localStorage.setItem('theme', theme);
  paint();
}

export function followTheme() {
  paint();
  systemIsDark.addEventListener('change', paint);
}
