import { pino, type Logger } from 'pino';

export type { Logger };

export function createLogger(service: string, level: string): Logger {
  return pino({
    name: service,
    level,
    // Libraries hang request options and query values on their errors; those can hold secrets.
    serializers: {
      err: (error: NodeJS.ErrnoException) => ({
        type: error.name,
        code: error.code,
        message: error.message,
        stack: error.stack,
      }),
    },
  });
}
