import js from '@eslint/js';
import typescript from 'typescript-eslint';

// The plain JavaScript of this repository is tests and benchmarks, which run on Node.
const node = 'AbortController Buffer URL __dirname clearTimeout console fetch module performance process require setTimeout'.split(' ');

export default [
  { ignores: ['**/generated/'] },
  js.configs.recommended,
  ...typescript.configs.strict.map((config) => ({ ...config, files: ['**/*.ts', '**/*.tsx'] })),
  { files: ['**/*.js', '**/*.mjs'], languageOptions: { globals: Object.fromEntries(node.map((name) => [name, 'readonly'])) } },
];
