import { readFileSync } from 'node:fs';

/** A process's resident megabytes: its own, and those of mapped files. Both are 0 once it has exited. */
function readMemory(pid: number | string | undefined): { own: number; mapped: number } {
  try {
    const status = readFileSync(`/proc/${pid}/status`, 'utf8');
    const [total, mapped] = [/^VmRSS:\s*(\d+)/m, /^RssFile:\s*(\d+)/m].map(
      (pattern) => Number(pattern.exec(status)?.[1] ?? 0) / 1024,
    );
    return { own: total - mapped, mapped };
  } catch {
    return { own: 0, mapped: 0 };
  }
}

/** Samples the resident megabytes of a process and its children. They share Node's executable, which counts once. Linux only. */
export class ProcessTreeMemory implements Disposable {
  peakTotal = 0;
  peakSingle = 0;
  private readonly timer = setInterval(() => this.takeSample(), 50);

  constructor(private readonly pid: number | undefined) {}

  [Symbol.dispose](): void {
    clearInterval(this.timer);
  }

  private takeSample(): void {
    const { pid } = this;
    const members = [pid, ...readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ')].map(readMemory);
    const ownTotal = members.reduce((total, { own }) => total + own, 0);
    this.peakTotal = Math.max(this.peakTotal, ownTotal + Math.max(...members.map(({ mapped }) => mapped)));
    this.peakSingle = Math.max(this.peakSingle, ...members.map(({ own, mapped }) => own + mapped));
  }
}
