import { launch } from '../bin/bootstrap.js';

await launch('scripts/schema/main.ts');
