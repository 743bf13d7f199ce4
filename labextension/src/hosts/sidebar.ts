/** The sidebar of JupyterLab and Notebook. It asks the server, so a busy kernel does not hold it up. */

import { ILayoutRestorer, type JupyterFrontEnd, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { URLExt } from '@jupyterlab/coreutils';
import { INotebookTracker, type NotebookPanel } from '@jupyterlab/notebook';
import { ServerConnection } from '@jupyterlab/services';
import { LabIcon } from '@jupyterlab/ui-components';
import { Widget } from '@lumino/widgets';

import { REVEAL_EVENT, type Cell, type Request, type Update } from '../protocol';
import { mount } from '../view/mount';
import svgstr from './icon.svg';
import style from './sidebar.css';

const COMMAND = 'nbparallel:show-panel';
const icon = new LabIcon({ name: 'nbparallel:panel', svgstr });

class Sidebar extends Widget {
  private readonly heading = document.createElement('span');
  private notebook: NotebookPanel | null = null;
  private unmount?: () => void;

  constructor(private readonly server: ServerConnection.ISettings) {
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
      reveal: (cell: Cell) => reveal(notebook, cell),
    };
    this.unmount = mount(this.node, transport, 'sidebar');
  }

  private showName = (): void => {
    this.heading.textContent = this.notebook?.context.path.split('/').at(-1) ?? 'No notebook is open';
  };

  protected onActivateRequest(): void {
    this.node.querySelector('button')?.focus();
  }

  private async ask(notebook: NotebookPanel | null, request: Request): Promise<Update> {
    const kernel = notebook?.sessionContext.session?.kernel;
    if (!kernel) {
      return {};
    }
    const url = URLExt.join(this.server.baseUrl, 'nbparallel', 'kernels', kernel.id);
    const init = { method: 'POST', body: JSON.stringify(request) };
    const response = await ServerConnection.makeRequest(url, init, this.server);
    if (response.status === 404) {
      return { error: "nbparallel's server extension is not running. Restart Jupyter if you have just installed it." };
    }
    if (!response.ok) {
      throw await ServerConnection.ResponseError.create(response);
    }
    return (await response.json()) as Update;
  }
}

/** By the cell's id; by its prompt where the kernel was not told the id. */
function reveal(panel: NotebookPanel | null, { id, count }: Cell): void {
  const notebook = panel?.content;
  const index = notebook?.widgets.findIndex(({ model }) =>
    id ? model.id === id : 'executionCount' in model && model.executionCount === count,
  );
  if (notebook && index !== undefined && index >= 0) {
    notebook.deselectAll();
    notebook.activeCellIndex = index;
    notebook.scrollToItem(index, 'start').catch(console.warn);
  }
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
    const sidebar = new Sidebar(app.serviceManager.serverSettings);
    sidebar.follow(notebooks.currentWidget);
    notebooks.currentChanged.connect((_, notebook) => sidebar.follow(notebook));
    app.shell.add(sidebar, 'left', { rank: 250 });
    restorer?.add(sidebar, sidebar.id);

    app.commands.addCommand(COMMAND, {
      label: 'Show nbparallel Panel',
      execute: () => {
        // Notebook's shell shows a side panel only when it is told to expand.
        (app.shell as { expandLeft?: (id: string) => void }).expandLeft?.(sidebar.id);
        app.shell.activateById(sidebar.id);
      },
    });
    palette?.addItem({ command: COMMAND, category: 'nbparallel' });

    document.body.dataset.nbparallel = '';
    document.addEventListener(REVEAL_EVENT, (event) => {
      const owner = notebooks.find((panel) => panel.node.contains(event.target as Node));
      reveal(owner ?? notebooks.currentWidget, (event as CustomEvent<Cell>).detail);
    });
  },
};

export default plugin;
