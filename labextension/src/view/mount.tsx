/** The view, which all three hosts share. */

import { render } from 'preact';

import { Feed } from '../feed';
import { SECTIONS, type Section, type Transport } from '../protocol';
import { Panel } from './Panel';
import style from './style.css';

const OPEN_SECTIONS = 'nbparallel:open-sections';

/** Returns a function that takes the view away again. */
export function mount(parent: HTMLElement, transport: Transport, host: 'sidebar' | 'widget' | 'page'): () => void {
  const root = parent.appendChild(document.createElement('div'));
  root.className = `nbp-Panel nbp-mod-${host}`;
  // An inline view starts complete, whatever was folded away in another.
  const remembers = host !== 'widget';

  const toggle = (section: Section) => {
    const open = SECTIONS.filter((each) => feed.sections.includes(each) !== (each === section));
    if (remembers) {
      tryStorage((storage) => storage.setItem(OPEN_SECTIONS, open.join()));
    }
    feed.show(open);
  };
  const draw = () =>
    render(
      <>
        <style>{style}</style>
        <Panel feed={feed} toggle={toggle} inScript={host === 'page'} />
      </>,
      root,
    );

  // A subscription may deliver at once, but nothing is drawn before the view is on screen.
  const feed = new Feed(transport, root, draw);
  const remembered = remembers ? tryStorage((storage) => storage.getItem(OPEN_SECTIONS)) : null;
  const roomy = host !== 'sidebar';
  feed.show(SECTIONS.filter((section) => remembered?.includes(section) ?? (roomy || section !== 'timeline')));

  return () => {
    feed.dispose();
    render(null, root);
    root.remove();
  };
}

/** A browser may forbid storage. */
function tryStorage<T>(use: (storage: Storage) => T): T | null {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}
