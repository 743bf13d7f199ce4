/** The output that a kernel has kept of its cells, as the server gives it, and how that gets into a cell. */

import type { ICodeCellModel } from '@jupyterlab/cells';
import type { IOutput } from '@jupyterlab/nbformat';

/** One run of a cell. Each of its outputs has a number, which changes with the content. */
export interface Run {
  request: string;
  cell_id: string;
  count: number;
  checksum: number;
  /** In seconds, by the server's clock. */
  changed_at: number;
  is_running: boolean;
  is_open: boolean;
  outputs: number[];
}

export interface Shelf {
  kernel: string;
  is_alive: boolean;
  runs: Run[];
  /** Those of the wanted requests that the page lacks. */
  outputs: Record<number, IOutput>;
}

export interface Wanted {
  requests: string[];
  have: number[];
}

/** Adler-32, as the kernel has it of a run's source. */
export function checksum(text: string): number {
  let [low, high] = [1, 0];
  for (const byte of new TextEncoder().encode(text)) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  return high * 65536 + low;
}

const written = new WeakMap<ICodeCellModel, IOutput[]>();

/** Only what has changed is drawn again, so that a selection or a widget in the rest is left alone. */
export function write(cell: ICodeCellModel, outputs: IOutput[]): void {
  const before = written.get(cell);
  written.set(cell, outputs);
  const isTail = (index: number) => index + 1 === before?.length && added(before[index]!, outputs[index]) !== null;
  const isDisplay = (output?: IOutput) => output?.output_type === 'display_data';
  const fits = (old: IOutput, i: number) =>
    old === outputs[i] || (isDisplay(old) && isDisplay(outputs[i])) || isTail(i);
  if (before?.length !== cell.outputs.length || !before.every(fits)) {
    cell.outputs.clear();
    outputs.forEach((output) => cell.outputs.add(output));
    return;
  }
  outputs.forEach((output, index) => {
    const old = before[index];
    if (!old) {
      cell.outputs.add(output);
    } else if (old !== output && isDisplay(output)) {
      cell.outputs.set(index, output);
    } else if (old !== output) {
      cell.outputs.add({ ...output, text: added(old, output) });
    }
  });
}

/** The text by which a stream has grown. Null if that is not what happened. */
function added(old: IOutput, now?: IOutput): string | null {
  const isSame = old.output_type === 'stream' && old.name === now?.name;
  const [start, text] = [old.text as string, now?.text as string];
  return isSame && text.startsWith(start) ? text.slice(start.length) : null;
}
