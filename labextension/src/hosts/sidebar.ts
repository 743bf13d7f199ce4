/** The sidebar of JupyterLab and Notebook. It asks the server, so a busy kernel does not hold it up. */

import { ILayoutRestorer, type JupyterFrontEnd, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, Notification } from '@jupyterlab/apputils';
import { INotebookTracker, type NotebookPanel } from '@jupyterlab/notebook';
import { LabIcon } from '@jupyterlab/ui-components';
import { Widget } from '@lumino/widgets';

import { REVEAL_EVENT, type Cell, type Request, type Update } from '../protocol';
import { mount } from '../view/mount';
import svgstr from './icon.svg';
import { post } from './server';
import style from './sidebar.css';

const COMMAND = 'nbparallel:show-panel';
const icon = new LabIcon({ name: 'nbparallel:panel', svgstr });

class Sidebar extends Widget {
  private readonly heading = document.createElement('span');
  private notebook: NotebookPanel | null = null;
  private unmount?: () => void;

  constructor(private readonly app: JupyterFrontEnd) {
    super();
    this.id = 'nbparallel-sidebar';
    this.title.icon = icon;
    this.title.caption = 'nbparallel';
    this.node.setAttribute('role', 'region');
    this.node.setAttribute('aria-label', 'nbparallel');
    const header = document.createElement('header');
    header.append(Object.assign(document.createElement('h2'), { textContent: 'nbparallel' }), this.heading);
    this.node.append(Object.assign(document.createElement('style'), { textContent: style }), header);
  }

  follow(notebook: NotebookPanel | null): void {
    this.notebook?.context.pathChanged.disconnect(this.showName);
    this.notebook = notebook;
    notebook?.context.pathChanged.connect(this.showName);
    this.showName();
    this.unmount?.();
    const transport = {
      ask: (request: Request) => this.ask(notebook, request),
      reveal: (cell: Cell) => void reveal(this.app, notebook, cell).catch(console.warn),
    };
    this.unmount = mount(this.node, transport, 'sidebar');
  }

  private showName = (): void => {
    this.heading.textContent = this.notebook?.context.path.split('/').at(-1) ?? 'No notebook is open';
  };

  /** The view itself, since it has no button before its first update. */
  protected onActivateRequest(): void {
    this.node.querySelector<HTMLElement>('.nbp-Panel')?.focus();
  }

  private async ask(notebook: NotebookPanel | null, request: Request): Promise<Update> {
    const kernel = notebook?.sessionContext.session?.kernel;
    if (!kernel) {
      return {};
    }
    const missing = "nbparallel's server extension is not running. Restart Jupyter if you have just installed it.";
    return (
      (await post<Update>(this.app.serviceManager.serverSettings, `kernels/${kernel.id}`, request)) ?? {
        error: missing,
      }
    );
  }
}

/** By the cell's id; by its prompt where the kernel was not told the id. The keyboard goes there too. */
async function reveal(app: JupyterFrontEnd, panel: NotebookPanel | null, { id, count }: Cell): Promise<void> {
  const notebook = panel?.content;
  const index = notebook?.widgets.findIndex(({ model }) =>
    id ? model.id === id : 'executionCount' in model && model.executionCount === count,
  );
  if (!panel || !notebook || index === undefined || index < 0) {
    Notification.info(`Cell [${count}] is no longer in the notebook.`, { autoClose: 4000 });
    return;
  }
  app.shell.activateById(panel.id);
  await new Promise(requestAnimationFrame); // a tab that was behind has no layout before that
  notebook.deselectAll();
  notebook.mode = 'command';
  notebook.activeCellIndex = index;
  await notebook.scrollToItem(index, 'start');
  notebook.activeCell?.node.focus({ preventScroll: true });
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'nbparallel:sidebar',
  description: "Shows nbparallel's tasks, engines, object store, logs and GPUs.",
  autoStart: true,
  requires: [INotebookTracker],
  optional: [ICommandPalette, ILayoutRestorer],
  activate(
    app: JupyterFrontEnd,
    notebooks: INotebookTracker,
    palette: ICommandPalette | null,
    restorer: ILayoutRestorer | null,
  ) {
    const sidebar = new Sidebar(app);
    sidebar.follow(notebooks.currentWidget);
    notebooks.currentChanged.connect((_, notebook) => sidebar.follow(notebook));
    app.shell.add(sidebar, 'left', { rank: 250 });
    restorer?.add(sidebar, sidebar.id);

    app.commands.addCommand(COMMAND, {
      label: 'Show nbparallel Panel',
      execute: async () => {
        // Notebook's shell shows a side panel only when it is told to expand.
        (app.shell as { expandLeft?: (id: string) => void }).expandLeft?.(sidebar.id);
        app.shell.activateById(sidebar.id);
        await new Promise(requestAnimationFrame); // the closing palette gives the focus back to where it was
        sidebar.activate();
      },
    });
    palette?.addItem({ command: COMMAND, category: 'nbparallel' });

    document.body.dataset.nbparallel = '';
    document.addEventListener(REVEAL_EVENT, (event) => {
      const owner = notebooks.find((panel) => panel.node.contains(event.target as Node));
      reveal(app, owner ?? notebooks.currentWidget, (event as CustomEvent<Cell>).detail).catch(console.warn);
    });
  },
};

export default plugin;
