import { launch } from '../bin/bootstrap.js';

await launch('tests/support/runner/main.ts');
