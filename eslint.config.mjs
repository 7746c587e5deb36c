import js from '@eslint/js';
import globals from 'globals';

export default [
    { ignores: ['build/', 'build-*/'] },
    js.configs.recommended,
    { files: ['services/**'], languageOptions: { globals: globals.browser } },
    { files: ['tests/**'], languageOptions: { globals: globals.node } },
    // These hand functions to the page.
    { files: ['tests/browser/**'], languageOptions: { globals: globals.browser } },
];
