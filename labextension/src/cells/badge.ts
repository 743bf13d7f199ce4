/** A word beside each running or waiting cell, which stays in view however long the cell's output is. */

import type { CodeCell } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';

import { codeCells, marksOf } from './marks';

export function showBadges(panel: NotebookPanel): void {
  const known = new WeakSet<CodeCell>();
  const adopt = () => {
    for (const cell of codeCells(panel).filter((each) => !known.has(each))) {
      known.add(cell);
      cell.model.outputs.changed.connect(() => draw(cell), cell);
      draw(cell);
    }
  };
  panel.content.modelContentChanged.connect(adopt);
  adopt();
}

function draw(cell: CodeCell): void {
  const state = cell.isDisposed ? '' : marksOf(cell).find(({ mark }) => mark.state)?.mark.state;
  let badge = cell.node.querySelector<HTMLElement>(':scope > .nbp-Badge');
  if (!state) {
    badge?.remove();
    return;
  }
  if (!badge) {
    // Last, because Lumino finds a cell's own parts by their positions.
    badge = cell.node.appendChild(Object.assign(document.createElement('div'), { className: 'nbp-Badge' }));
    badge.append(document.createElement('span'));
  }
  badge.dataset.state = state.startsWith('waiting') ? 'waiting' : 'running';
  Object.assign(badge.firstChild!, { textContent: badge.dataset.state, title: state });
}
