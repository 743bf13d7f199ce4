/** The view, which all three hosts share. */

import { render } from 'preact';

import { Feed } from '../feed';
import { SECTIONS, type Host, type Section, type Transport } from '../protocol';
import { Aim } from './aim';
import { keepingFocus } from './focus';
import { Panel } from './Panel';
import { AimContext } from './parts';
import { recall, remember } from './storage';
import style from './style.css';

const OPEN_SECTIONS = 'open-sections';

/** Returns a function that takes the view away again. */
export function mount(parent: HTMLElement, transport: Transport, host: Host): () => void {
  const root = parent.appendChild(document.createElement('div'));
  root.className = `nbp-Panel nbp-mod-${host}`;
  root.tabIndex = -1;
  const aim = new Aim(root);
  // An inline view starts complete, whatever was folded away in another.
  const remembers = host !== 'widget';

  const toggle = (section: Section) => {
    const open = SECTIONS.filter((each) => feed.sections.includes(each) !== (each === section));
    if (remembers) {
      remember(OPEN_SECTIONS, open.join());
    }
    feed.show(open);
  };
  const view = () => (
    <AimContext.Provider value={aim}>
      <style>{style}</style>
      <Panel feed={feed} toggle={toggle} host={host} />
    </AimContext.Provider>
  );
  const draw = () => keepingFocus(root, () => aim.during(() => render(view(), root)));

  // A subscription may deliver at once, but nothing is drawn before the view is on screen.
  const feed = new Feed(transport, root, draw);
  const remembered = remembers ? recall(OPEN_SECTIONS) : null;
  const roomy = host !== 'sidebar';
  feed.show(SECTIONS.filter((section) => remembered?.includes(section) ?? (roomy || section !== 'timeline')));

  return () => {
    feed.dispose();
    render(null, root);
    root.remove();
  };
}
