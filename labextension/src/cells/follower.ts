/**
 * Keeps a notebook's cells true where the page would not.
 *
 * A page hears a cell's output through the *future* of its request. It has none after a reload, or for a cell that
 * was cut and pasted, and it misses messages while its connection is down. Such a run is *followed*: its cell shows
 * what the kernel has kept. A finished run is followed only where the notebook cannot have its end, so that output
 * which the user has cleared stays cleared.
 */

import type { CodeCell } from '@jupyterlab/cells';
import type { IOutput } from '@jupyterlab/nbformat';
import type { NotebookPanel } from '@jupyterlab/notebook';
import type { Kernel, KernelMessage } from '@jupyterlab/services';

import { codeCells, marksOf, showEnded, showUnfollowed, type Mark, type Marked } from './marks';
import { checksum, write, type Run, type Shelf, type Wanted } from './shelf';
import { futureOf, isFirstView, requestOf } from './views';

const PERIOD = 700; // milliseconds
const QUIET = 3000; // after its last message, by when the kernel has surely written a run down
const OUTPUTS = ['stream', 'display_data', 'update_display_data', 'execute_result', 'error', 'clear_output'];
const ENDINGS: Kernel.Status[] = ['restarting', 'autorestarting', 'dead'];

/** Null if the server cannot know, as of a kernel on another machine. */
type Ask = (kernel: string, wanted: Wanted) => Promise<Shelf | null>;

export class Follower {
  /** When each request's output was last heard, be it by a future or by nobody. */
  private readonly heard = new Map<string, number>();
  private readonly followed = new Set<string>();
  /** Requests that have a future, but whose messages may have been lost. */
  private readonly doubted = new Set<string>();
  /** Requests whose output came while their cell was not in the notebook, as between a cut and a paste. */
  private readonly homeless = new Set<string>();
  private outputs = new Map<number, IOutput>();
  private kernelToken = '';
  private isFirstLook = true;
  private isDue = true;
  private hasShelf = true;

  constructor(
    private readonly panel: NotebookPanel,
    private readonly ask: Ask,
  ) {
    const session = panel.sessionContext;
    session.iopubMessage.connect((_, message) => this.hear(message));
    session.statusChanged.connect((_, status) => ENDINGS.includes(status) && this.kernelEnded());
    session.kernelChanged.connect((_, { oldValue }) => oldValue && this.kernelEnded());
    session.connectionStatusChanged.connect((_, status) => status !== 'connected' && this.doubt());
    panel.model?.cells.changed.connect((_, { type }) => {
      this.isDue ||= type === 'add' && this.marks.length + this.homeless.size > 0;
    });
    void this.keepLooking();
  }

  private get marks(): Marked[] {
    return this.panel.isDisposed ? [] : codeCells(this.panel).flatMap(marksOf);
  }

  private hear(message: KernelMessage.IMessage): void {
    const { header, parent_header: parent } = message;
    if (OUTPUTS.includes(header.msg_type) && 'msg_id' in parent) {
      this.heard.set(parent.msg_id, Date.now());
    }
    if (header.msg_type === 'update_display_data' && isFirstView(this.panel)) {
      this.restoreStatus(message as KernelMessage.IUpdateDisplayDataMsg);
    }
  }

  /** Once the user has cleared a running cell's output, the updates of its status line have nowhere to go. */
  private restoreStatus(update: KernelMessage.IUpdateDisplayDataMsg): void {
    const mark = update.content.metadata.nbparallel as Mark | undefined;
    const cell = mark?.state && codeCells(this.panel).find((each) => requestOf(each) === mark.request);
    if (cell && !marksOf(cell).some((each) => each.mark.state)) {
      void futureOf(cell)!.onIOPub({ ...update, header: { ...update.header, msg_type: 'display_data' } });
    }
  }

  private kernelEnded(): void {
    this.marks.forEach(showEnded);
    this.followed.clear();
    this.heard.clear();
    this.homeless.clear();
    this.hasShelf = true;
  }

  private doubt(): void {
    this.marks.filter(({ mark }) => mark.is_work).forEach(({ mark }) => this.doubted.add(mark.request));
    this.isDue = true;
  }

  private async keepLooking(): Promise<void> {
    const session = this.panel.sessionContext;
    if (!session.session?.kernel) {
      this.kernelEnded();
    }
    while (!this.panel.isDisposed) {
      const kernel = session.session?.kernel;
      if (kernel && this.needsLook() && isFirstView(this.panel)) {
        await this.look(kernel.id).catch(() => (this.isDue = true)); // there is no connection
      }
      await new Promise((resolve) => setTimeout(resolve, PERIOD));
    }
  }

  /** While the page hears everything itself, the server is not asked. */
  private needsLook(): boolean {
    this.heard.forEach((when, request) => Date.now() - when > QUIET && this.heard.delete(request));
    if (this.isDue || !this.hasShelf) {
      return this.isDue;
    }
    const own = new Set(codeCells(this.panel).map(requestOf));
    const isUnheard = ({ cell, mark }: Marked) => mark.is_work && !(requestOf(cell) && this.heard.has(mark.request));
    return [...this.heard.keys()].some((request) => !own.has(request)) || this.marks.some(isUnheard);
  }

  private async look(kernel: string): Promise<void> {
    this.isDue = false;
    const earlier = new Set(this.marks.map(({ mark }) => mark.kernel)); // a newer kernel's shelf may not be there yet
    const shelf = await this.ask(kernel, { requests: [...this.followed], have: [...this.outputs.keys()] });
    if (this.panel.isDisposed) {
      return;
    }
    this.hasShelf = shelf !== null;
    if (shelf) {
      this.take(shelf);
    }
    for (const marked of this.marks.filter(({ mark }) => earlier.has(mark.kernel))) {
      const { cell, mark } = marked;
      if (shelf?.runs.some(({ request }) => request === mark.request && this.lacksOutputs(request, shelf))) {
        continue;
      } else if (shelf && mark.kernel && !(shelf.is_alive && shelf.kernel === mark.kernel)) {
        showEnded(marked);
      } else if (mark.is_work && !requestOf(cell) && !shelf?.runs.some(({ request }) => request === mark.request)) {
        showUnfollowed(marked);
      }
    }
  }

  private lacksOutputs(request: string, shelf: Shelf): boolean {
    const run = shelf.runs.find((each) => each.request === request)!;
    return this.followed.has(request) && run.outputs.some((number) => !this.outputs.has(number));
  }

  private take(shelf: Shelf): void {
    const old = shelf.kernel === this.kernelToken ? this.outputs : new Map<number, IOutput>();
    const cells = codeCells(this.panel);
    const marks = this.marks;
    const unfinished = new Set(this.followed);
    [this.kernelToken, this.outputs] = [shelf.kernel, new Map<number, IOutput>()];
    this.followed.clear();
    for (const run of shelf.runs) {
      const marked = marks
        .filter(({ mark }) => mark.request === run.request && mark.is_work)
        .map(({ cell }) => cell)
        // `%nbparallel show` has a copy of the run's mark, among output of its own.
        .filter((cell) => !shelf.runs.some((other) => other !== run && isCellOf(other, cell)));
      const wasHomeless = this.homeless.delete(run.request);
      const isWanted = wasHomeless || unfinished.has(run.request) || this.hasNews(run, shelf.is_alive);
      const named = isWanted ? cells.filter((cell) => isCellOf(run, cell)) : [];
      if (isWanted && !cells.some(({ model }) => model.id === run.cell_id)) {
        this.homeless.add(run.request);
      }
      const targets = [...new Set([...marked, ...named])].filter((cell) => this.takesOver(run, cell));
      if (targets.length > 0) {
        this.show(run, targets, (number) => old.get(number) ?? shelf.outputs[number], shelf.is_alive);
      }
    }
    this.isFirstLook = false;
  }

  private hasNews(run: Run, isAlive: boolean): boolean {
    const savedAt = Date.parse(this.panel.context.contentsModel?.last_modified ?? '');
    return (
      (isAlive && run.is_open) || this.heard.has(run.request) || (this.isFirstLook && run.changed_at * 1000 > savedAt)
    );
  }

  /** A future goes on delivering, unless it has missed something. A running request still needs it. */
  private takesOver(run: Run, cell: CodeCell): boolean {
    const hasMissed = this.doubted.has(run.request) || !(run.is_open || this.heard.has(run.request));
    if (requestOf(cell) === run.request && hasMissed && !run.is_running) {
      futureOf(cell)!.dispose();
    }
    // In a shared document, another page may be writing the same output.
    return !requestOf(cell) && !(this.panel.model?.collaborative && run.is_open);
  }

  private show(run: Run, cells: CodeCell[], find: (number: number) => IOutput | undefined, isAlive: boolean): void {
    const outputs = run.outputs.map(find).filter((output) => output !== undefined);
    const isComplete = outputs.length === run.outputs.length;
    if (!isComplete || (isAlive && run.is_open) || this.heard.has(run.request)) {
      this.followed.add(run.request);
      this.isDue = true;
    }
    run.outputs.filter(find).forEach((number) => this.outputs.set(number, find(number)!));
    for (const { model } of isComplete ? cells : []) {
      write(model, outputs);
      model.executionCount = run.count;
    }
  }
}

/** A reload loses unsaved edits, and the output of other code must not go under what is left. */
function isCellOf(run: Run, { model }: CodeCell): boolean {
  const isSameCode = () => checksum(model.sharedModel.getSource()) === run.checksum;
  return model.id === run.cell_id && (model.executionCount === run.count || isSameCode());
}
