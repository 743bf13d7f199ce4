/** Outputs that are only true while their kernel lives. `nbparallel/_notebook/transcripts/` is the other side. */

import type { CodeCell } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';

export interface Mark {
  /** Empty if the kernel leaves nothing for the server to read. */
  kernel: string;
  request: string;
  ended: string;
  replaces: boolean;
  state: string;
  is_work: boolean;
}

export interface Marked {
  cell: CodeCell;
  index: number;
  mark: Mark;
}

export function codeCells(panel: NotebookPanel): CodeCell[] {
  return panel.content.widgets.filter((cell): cell is CodeCell => cell.model.type === 'code');
}

export function marksOf(cell: CodeCell): Marked[] {
  const { outputs } = cell.model;
  return Array.from({ length: outputs.length }, (_, index) => {
    const mark = outputs.get(index).metadata.nbparallel as Mark | undefined;
    return typeof mark?.ended === 'string' ? [{ cell, index, mark }] : [];
  }).flat();
}

export function showEnded(marked: Marked): void {
  rewrite(marked, marked.mark.ended, marked.mark.replaces);
}

export function showUnfollowed(marked: Marked): void {
  const command = `%nbparallel show ${marked.cell.model.executionCount ?? ''}`.trim();
  rewrite(marked, `This page no longer hears from this cell. \`${command}\` shows how it stands. It was:`, false);
}

function rewrite({ cell, index }: Marked, words: string, replaces: boolean): void {
  const old = [(cell.model.outputs.get(index).data['text/plain'] ?? '') as string | string[]].flat().join('');
  const data = { 'text/plain': replaces ? words : `${words}\n${old}` };
  cell.model.outputs.set(index, { output_type: 'display_data', data, metadata: {} });
}
