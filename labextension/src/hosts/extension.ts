/** What JupyterLab and Notebook load: the sidebar, and the care of cells' output. */

import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { INotebookTracker, type NotebookPanel } from '@jupyterlab/notebook';

import { showBadges } from '../cells/badge';
import style from '../cells/badge.css';
import { Follower } from '../cells/follower';
import { addView } from '../cells/views';
import { post } from './server';
import sidebar from './sidebar';

const cells: JupyterFrontEndPlugin<void> = {
  id: 'nbparallel:cells',
  description: 'Keeps the output and state of background cells true across reloads and restarts.',
  autoStart: true,
  requires: [INotebookTracker],
  activate(app: JupyterFrontEnd, notebooks: INotebookTracker) {
    document.head.append(Object.assign(document.createElement('style'), { textContent: style }));
    const adopt = async (panel: NotebookPanel) => {
      addView(panel);
      await panel.context.ready;
      showBadges(panel);
      await panel.sessionContext.ready;
      new Follower(panel, (kernel, wanted) => post(app.serviceManager.serverSettings, `cells/${kernel}`, wanted));
    };
    notebooks.forEach((panel) => void adopt(panel));
    notebooks.widgetAdded.connect((_, panel) => void adopt(panel));
  },
};

export default [sidebar, cells];
