// Preloaded into the services by --profile. SIGUSR2 starts the CPU profiler; the next one writes its file.
import { rename, writeFile } from 'node:fs/promises';
import { Session } from 'node:inspector/promises';
import { join } from 'node:path';

const session = new Session();
session.connect();
await session.post('Profiler.enable');
let running = false;

async function toggle() {
  running = !running;
  if (running) return session.post('Profiler.start');
  const { profile } = await session.post('Profiler.stop');
  const path = join(process.env.BENCH_FOLDER!, `${process.pid}.cpuprofile`);
  await writeFile(`${path}.part`, JSON.stringify(profile));
  await rename(`${path}.part`, path);
}

process.on('SIGUSR2', () => void toggle());
