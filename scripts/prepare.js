import { installAndBuildIfNeeded } from '../bin/bootstrap.js';

installAndBuildIfNeeded();
