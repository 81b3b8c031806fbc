import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { MAX_BODY_BYTES } from '@pushmesh/contracts';
import { ConfigError } from '@pushmesh/runtime';

/** A row must fit into one request, beside the names of the columns. */
export const MAX_ROW_BYTES = MAX_BODY_BYTES - 1024;

const CHUNK_BYTES = 256 * 1024;

// A "\r" at the end of a chunk may be half of a "\r\n".
const wholeLines = /[^\r\n]*(?:\r?\n|\r(?!$))/gy;

/**
 * The lines of a file, plain or gzip, a chunk's worth at a time and with their endings. Each character is one
 * byte, so that bytes which are not text spoil only their own row. A line past `MAX_ROW_BYTES` loses its middle.
 */
export async function* readLines(
  path: string,
  onProgress: (bytesRead: number) => void,
): AsyncGenerator<string[]> {
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  let rest = '';
  try {
    await once(file, 'readable');
    const start = file.read() as Buffer | null;
    if (!start) return;
    file.unshift(start);
    const isGzip = start[0] === 0x1f && start[1] === 0x8b;
    const bytes: Readable = isGzip
      ? pipeline(file, createGunzip({ chunkSize: CHUNK_BYTES }), () => {})
      : file;
    for await (const chunk of bytes as AsyncIterable<Buffer>) {
      const text = rest + chunk.toString('latin1');
      const lines: string[] = text.match(wholeLines) ?? [];
      rest = text.slice(lines.reduce((length, line) => length + line.length, 0));
      if (rest.length > MAX_ROW_BYTES) rest = rest.slice(0, MAX_ROW_BYTES) + rest.slice(-1);
      onProgress(file.bytesRead);
      yield lines;
    }
  } catch (error) {
    throw new ConfigError(`Could not read ${path}: ${(error as Error).message}`);
  }
  if (rest) yield [rest];
}
