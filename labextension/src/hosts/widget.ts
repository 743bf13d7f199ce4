/** The inline widget. `nbparallel/_panel/widget.py` is its other half. */

import { REVEAL_EVENT, type Cell, type Transport, type Update } from '../protocol';
import { mount } from '../view/mount';

interface Reply {
  view: string;
  number: number;
  answer: Update;
}

/** What we use of anywidget's model. */
interface Model {
  get(field: string): unknown;
  on(event: string, listener: (reply: Reply) => void): void;
  off(event: string, listener: (reply: Reply) => void): void;
  send(message: object): void;
}

const SILENCE = 15_000; // milliseconds; a busy kernel pushes more often than that

const FIELDS: (keyof Update)[] = [
  ...(['summary', 'error', 'cells', 'groups', 'tasks', 'failures', 'jobs'] as const),
  ...(['bars', 'engines', 'actors', 'objects', 'logs', 'gpus', 'nodes'] as const),
];

function render({ model, el }: { model: Model; el: HTMLElement }): () => void {
  const view = Math.random().toString(36).slice(2);
  const waiting = new Map<number, (answer: Update) => void>();
  let requests = 0;
  let [heardAt, askedAt] = [Date.now(), 0];

  const current = (): Update => Object.fromEntries(FIELDS.map((field) => [field, model.get(field) ?? undefined]));
  const onReply = (reply: Reply) => {
    heardAt = Date.now();
    if (reply.view === view) {
      waiting.get(reply.number)?.(reply.answer);
      waiting.delete(reply.number);
    }
  };

  const transport: Transport = {
    queues: true,
    async ask(request) {
      const number = ++requests;
      askedAt = waiting.size > 0 ? askedAt : Date.now();
      const answer = await new Promise<Update>((resolve) => {
        waiting.set(number, resolve);
        model.send({ view, number, request });
      });
      return request.ask === 'update' ? current() : answer;
    },
    subscribe(listener) {
      let due = false;
      const changed = () => {
        heardAt = Date.now();
        if (!due) {
          due = true; // one message changes many fields
          queueMicrotask(() => {
            due = false;
            listener(current());
          });
        }
      };
      // A killed kernel cannot say so, and only our extension would know.
      const watch = setInterval(() => {
        if (waiting.size > 0 && Date.now() - Math.max(heardAt, askedAt) > SILENCE) {
          const time = new Date(heardAt).toLocaleTimeString();
          listener({ error: `No word from the kernel since ${time}. It has ended, or it is too busy to answer.` });
        }
      }, 1000);
      FIELDS.forEach((field) => model.on(`change:${field}`, changed));
      changed();
      return () => {
        clearInterval(watch);
        FIELDS.forEach((field) => model.off(`change:${field}`, changed));
      };
    },
  };
  // The sidebar's extension leaves this mark. Without it, nothing here can scroll a notebook.
  if ('nbparallel' in document.body.dataset) {
    transport.reveal = (cell: Cell) => el.dispatchEvent(new CustomEvent(REVEAL_EVENT, { bubbles: true, detail: cell }));
  }

  const tell = (news: object) => {
    try {
      model.send({ view, ...news });
    } catch {
      // The kernel has gone.
    }
  };
  model.on('msg:custom', onReply);
  tell({});
  const hider = el.appendChild(document.createElement('style'));
  const summary = `.${CSS.escape(String(model.get('_summary_class')))}`;
  hider.textContent = `${summary} { display: none !important } .jp-OutputArea-child:has(${summary}) { display: none }`;
  const unmount = mount(el, transport, 'widget');
  return () => {
    unmount();
    hider.remove();
    model.off('msg:custom', onReply);
    tell({ closed: true });
  };
}

export default { render };
