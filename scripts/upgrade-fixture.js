import { launch } from '../bin/bootstrap.js';

await launch('tests/upgrade/make-fixture.ts');
