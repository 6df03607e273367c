// A loopback TCP proxy, which cuts and stalls the connections between the service and the test's own servers.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

interface Link {
  sockets: Socket[];
  /** While it is set, data and closures are held here instead of forwarded. */
  heldActions?: (() => void)[];
}

export class FaultProxy {
  private readonly links = new Set<Link>();
  private readonly triggers: { text: string; onCut(): void }[] = [];
  private readonly server = createServer({ noDelay: true }, (socket) => this.forwardConnection(socket));

  private constructor(private readonly target: URL) {}

  static async start(targetUrl: string): Promise<FaultProxy> {
    const proxy = new FaultProxy(new URL(targetUrl));
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  /** The target's URL, with the proxy's port. */
  get url(): string {
    return Object.assign(new URL(this.target), { port: String((this.server.address() as AddressInfo).port) }).href;
  }

  private forwardConnection(client: Socket): void {
    const upstream = connect({ host: '127.0.0.1', port: Number(this.target.port), noDelay: true });
    const link: Link = { sockets: [client, upstream] };
    this.links.add(link);
    const forward = (action: () => void): unknown => (link.heldActions ? link.heldActions.push(action) : action());
    for (const [source, destination] of [link.sockets, link.sockets.toReversed()]) {
      source.on('data', (chunk) => forward(() => destination.write(chunk))).on('error', () => {});
      source.on('close', () => {
        forward(() => destination.destroySoon());
        if (destination.destroyed) this.links.delete(link);
      });
    }
    client.on('data', (chunk) => {
      if (this.triggers.length === 0 || link.heldActions || !chunk.includes(this.triggers[0].text)) return;
      client.resetAndDestroy();
      this.triggers.shift()?.onCut();
    });
  }

  /** Forwards the next request that contains `text`, and resets its connection before the reply. */
  cutAfterRequest(text: string): Promise<void> {
    return new Promise<void>((onCut) => this.triggers.push({ text, onCut }));
  }

  /** Resets every open connection. */
  cutConnections(): void {
    for (const socket of [...this.links].flatMap(({ sockets }) => sockets)) {
      if (socket.readyState === 'open') socket.resetAndDestroy();
      else socket.destroy();
    }
  }

  /** Holds the traffic of every open connection for `durationMs` or, without it, for ever. New connections work. */
  async stallConnections(durationMs?: number): Promise<void> {
    const links = [...this.links].filter(({ heldActions }) => !heldActions);
    for (const link of links) link.heldActions = [];
    if (durationMs === undefined) return;
    await sleep(durationMs);
    for (const link of links) {
      for (const action of link.heldActions ?? []) action();
      link.heldActions = undefined;
    }
  }

  close(): void {
    this.server.close();
    this.cutConnections();
  }
}
