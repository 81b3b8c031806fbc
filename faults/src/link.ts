import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { LOOPBACK } from '../../apps/cli/src/local/ports.ts';

/** A TCP proxy on loopback that can be broken. Given several ports, it takes them in turn. */
export class Link {
  /** What becomes of new connections. */
  state: 'open' | 'refusing' | 'silent' = 'open';
  /** The port that gets no new connections. */
  avoided?: number;
  #live = new Set<Socket>();
  #stranded = new Set<Socket>();
  #server = createServer({ noDelay: true, allowHalfOpen: true });

  static async to(...ports: number[]): Promise<Link> {
    const link = new Link();
    let turn = 0;
    link.#server.on('connection', (client) => {
      const inUse = ports.filter((port) => port !== link.avoided);
      link.#accept(client, inUse[turn++ % inUse.length]!);
    });
    await once(link.#server.listen(0, LOOPBACK), 'listening');
    return link;
  }

  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  /** The same URL, by way of this link. */
  carry(url: string): string {
    return Object.assign(new URL(url), { port: this.port }).href;
  }

  /** Leaves every connection half-open: nothing passes any more, and neither end is told. */
  strand(): void {
    for (const socket of this.#live) this.#strand(socket);
  }

  /** Resets every connection, stranded ones too. */
  cut(): void {
    for (const socket of [...this.#live, ...this.#stranded]) socket.resetAndDestroy();
  }

  /** Lets new connections through, and frees what the stranded ones hold. */
  mend(): void {
    this.state = 'open';
    this.avoided = undefined;
    for (const socket of this.#stranded) socket.destroy();
  }

  close(): void {
    this.#server.close();
    for (const socket of [...this.#live, ...this.#stranded]) socket.destroy();
  }

  #strand(socket: Socket) {
    this.#live.delete(socket);
    this.#stranded.add(socket);
    socket.unpipe().resume();
  }

  #keep(socket: Socket, other?: Socket) {
    this.#live.add(socket);
    socket.on('error', () => {});
    socket.on('close', () => {
      this.#stranded.delete(socket);
      if (this.#live.delete(socket)) other?.destroySoon();
    });
  }

  #accept(client: Socket, port: number) {
    if (this.state !== 'open') {
      this.#keep(client);
      return this.state === 'silent' ? this.#strand(client) : void client.resetAndDestroy();
    }
    const server = connect({ host: LOOPBACK, port, noDelay: true, allowHalfOpen: true });
    this.#keep(client, server);
    this.#keep(server, client);
    client.pipe(server).pipe(client);
  }
}
