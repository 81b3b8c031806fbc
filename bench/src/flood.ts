import { connect } from 'node:net';

const CONNECTIONS = 128;

/**
 * Posts each body once, over bare sockets: the load shares its cores with what it measures, and an HTTP client
 * costs half as much as the server. It understands only answers with a Content-Length, and fails on any but a 2xx.
 */
export async function flood(url: URL, headers: Record<string, string>, bodies: string[]): Promise<void> {
  const lines = Object.entries({ host: url.host, ...headers }).map(
    ([name, value]) => `${name}: ${value}\r\n`,
  );
  const head = `POST ${url.pathname} HTTP/1.1\r\n${lines.join('')}content-length: `;
  const buffer = Buffer.alloc(65_536);
  let next = 0;

  const converse = () =>
    new Promise<void>((resolve, reject) => {
      let answer = '';
      function post() {
        const body = bodies[next++];
        answer = '';
        if (body === undefined) socket.end(resolve);
        else socket.write(`${head}${Buffer.byteLength(body)}\r\n\r\n${body}`);
      }
      function read(bytes: number) {
        answer += buffer.toString('latin1', 0, bytes);
        const headEnd = answer.indexOf('\r\n\r\n');
        if (headEnd < 0 || answer.length < headEnd + 4 + Number(/content-length: (\d+)/i.exec(answer)?.[1]))
          return true;
        if (answer.startsWith('HTTP/1.1 2')) post();
        else socket.destroy(new Error(`POST ${url.pathname} answered ${answer}`));
        return true;
      }
      const socket = connect({
        host: url.hostname,
        port: Number(url.port),
        noDelay: true,
        onread: { buffer, callback: read },
      })
        .on('connect', post)
        .on('error', reject)
        .on('end', () => reject(new Error(`POST ${url.pathname}: the server hung up`)));
    });
  await Promise.all(Array.from({ length: CONNECTIONS }, converse));
}
