/** Keeps a view supplied with updates, for as long as somebody can see it. */

import type { Action, Section, Transport, Update } from './protocol';
import { Tail } from './tail';

const PERIOD = 1000; // milliseconds
const LONGEST_PERIOD = 5000;
const PATIENCE = 1500; // for the answer to a click

export class Feed {
  /** Undefined until the first answer. */
  update?: Update;
  /** What went wrong with the last click. */
  notice = '';
  /** The clicks that a busy kernel has not answered. */
  unheard: string[] = [];
  tail = new Tail();
  sections: Section[] = [];
  private onScreen = false;
  private asking = false;
  private failures = 0;
  private timer?: ReturnType<typeof setTimeout>;
  private readonly observer: IntersectionObserver;
  private readonly unsubscribe?: () => void;

  constructor(
    readonly transport: Transport,
    element: Element,
    private changed: () => void,
  ) {
    this.observer = new IntersectionObserver((entries) => {
      this.onScreen = entries.at(-1)!.isIntersecting;
      this.wake();
    });
    this.observer.observe(element);
    document.addEventListener('visibilitychange', this.wake);
    window.addEventListener('online', this.wake);
    this.unsubscribe = transport.subscribe?.((update) => this.take(update));
  }

  dispose(): void {
    this.onScreen = false;
    this.changed = () => {};
    clearTimeout(this.timer);
    this.observer.disconnect();
    document.removeEventListener('visibilitychange', this.wake);
    window.removeEventListener('online', this.wake);
    this.unsubscribe?.();
  }

  show(sections: Section[]): void {
    this.sections = sections;
    this.wake();
  }

  async act(action: Action, label: string): Promise<void> {
    const overdue = setTimeout(() => {
      this.unheard = this.transport.queues ? [...this.unheard, label] : [];
      this.changed();
    }, PATIENCE);
    const answer = await this.transport
      .ask({ ...action, runtime: this.update?.summary?.runtime ?? '' })
      .catch(() => ({ error: `"${label}" was not sent, as the connection was down. Click it again.` }));
    clearTimeout(overdue);
    this.unheard = this.unheard.filter((each) => each !== label);
    this.notice = answer.error ?? '';
    this.wake();
  }

  tell(notice: string): void {
    this.notice = notice;
    this.changed();
  }

  private get visible(): boolean {
    return this.onScreen && !document.hidden;
  }

  private wake = (): void => {
    this.changed();
    void this.poll();
  };

  private async poll(): Promise<void> {
    clearTimeout(this.timer);
    if (!this.visible || this.asking) {
      return;
    }
    this.asking = true;
    const { sections, tail } = this;
    const update = await this.transport.ask({ ask: 'update', sections, logs_after: tail.seen }).catch(failed);
    this.asking = false;
    this.failures = update.error ? this.failures + 1 : 0;
    this.take(update);
    const pause = sections === this.sections ? Math.min(PERIOD * 1.5 ** this.failures, LONGEST_PERIOD) : 0;
    this.timer = setTimeout(() => void this.poll(), pause);
  }

  private take(update: Update): void {
    if (update.error) {
      this.update = { ...this.update, error: update.error };
    } else {
      const isNew = update.summary?.runtime !== this.update?.summary?.runtime;
      const hasSkipped = isNew && this.tail.seen > 0; // the request counted from the old runtime's last entry
      if (isNew) {
        this.tail = new Tail();
        this.notice = '';
      }
      this.tail.add(hasSkipped ? [] : (update.logs ?? []));
      this.update = update;
    }
    if (this.visible) {
      this.changed();
    }
  }
}

function failed(reason: unknown): Update {
  return { error: `No connection: ${reason instanceof Error ? reason.message : String(reason)}` };
}
