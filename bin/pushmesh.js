#!/usr/bin/env node
import { launch } from './bootstrap.js';

await launch('apps/cli/dist/main.mjs');
