/** Resolves when this process is asked to stop. Further signals change nothing: npm repeats a terminal's. */
export const stopSignal = () =>
  new Promise<NodeJS.Signals>((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
