// Run from the top of the repository, by scripts/lint.sh.
import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import typescript from 'typescript-eslint';

const AS_TEXT = "Users' data is only ever shown as text.";

export default typescript.config(
  js.configs.recommended,
  {
    files: ['**/*.ts', '**/*.tsx'],
    extends: [typescript.configs.recommendedTypeChecked, hooks.configs['recommended-latest']],
    languageOptions: { parserOptions: { project: true } },
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector:
            ':matches(JSXIdentifier, Identifier)[name=/^(dangerouslySetInner|inner|outer|insertAdjacent)HTML$/]',
          message: AS_TEXT,
        },
      ],
    },
  },
  {
    files: ['web/src/**'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  {
    files: ['src/steps/script/runtime/*.js'],
    languageOptions: {
      sourceType: 'script',
      globals: { samovar: 'readonly', java: 'readonly', org: 'readonly' },
    },
  },
);
