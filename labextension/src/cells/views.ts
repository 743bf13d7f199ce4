/** A notebook can be open in several views. They share its cells' models, and only the one that ran a cell hears it. */

import type { CodeCell } from '@jupyterlab/cells';
import type { Notebook, NotebookPanel } from '@jupyterlab/notebook';

const panels = new Set<NotebookPanel>();

export function addView(panel: NotebookPanel): void {
  panels.add(panel);
  panel.disposed.connect(() => panels.delete(panel));
}

function viewsOf(notebook: Notebook | null): NotebookPanel[] {
  return [...panels].filter((panel) => panel.model === notebook?.model);
}

/** That one writes for all. */
export function isFirstView(panel: NotebookPanel): boolean {
  return viewsOf(panel.content)[0] === panel;
}

/** Through which the page itself puts output in the cell, in any view. */
export function futureOf(cell: CodeCell): CodeCell['outputArea']['future'] | undefined {
  const others = viewsOf(cell.parent as Notebook | null).filter(({ content }) => content !== cell.parent);
  const twins = others.flatMap(({ content }) => content.widgets.filter(({ model }) => model === cell.model));
  return [cell, ...(twins as CodeCell[])].map((each) => each.outputArea.future).find((it) => it && !it.isDisposed);
}

export function requestOf(cell: CodeCell): string | undefined {
  return futureOf(cell)?.msg.header.msg_id;
}
