import { launch } from '../bin/bootstrap.js';

await launch('faults/src/main.ts');
