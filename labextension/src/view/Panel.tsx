import type { ComponentChildren } from 'preact';

import type { Feed } from '../feed';
import { count, joined, measure, plural, size } from '../format';
import { SECTIONS, type Section, type Summary, type Update } from '../protocol';
import { Engines } from './Engines';
import { Hardware } from './Hardware';
import { Logs } from './Logs';
import { FeedContext, Icon } from './parts';
import { Store } from './Store';
import { Tasks } from './Tasks';
import { Timeline } from './Timeline';

interface Props {
  feed: Feed;
  toggle: (section: Section) => void;
  inScript: boolean;
}

const TITLES = {
  tasks: 'Tasks',
  engines: 'Engines',
  hardware: 'Hardware',
  store: 'Object store',
  logs: 'Logs',
  timeline: 'Timeline',
};

export function Panel({ feed, toggle, inScript }: Props) {
  const { update } = feed;
  const summary = update?.summary;
  const problem = update?.error || feed.refusal;
  return (
    <FeedContext.Provider value={feed}>
      {problem && (
        <p class="nbp-problem" role="alert">
          {problem}
        </p>
      )}
      {update && !summary && !problem && <NoRuntime inScript={inScript} />}
      {summary && (
        <div key={summary.runtime} class={`nbp-sections ${update.error ? 'nbp-mod-stale' : ''}`}>
          {SECTIONS.map((section) => {
            const open = feed.sections.includes(section);
            const [digest, body] = content(section, update, summary, feed);
            return (
              <section key={section} class={`nbp-section nbp-mod-${section}`} aria-label={TITLES[section]}>
                <h3>
                  <button aria-expanded={open} onClick={() => toggle(section)}>
                    <Icon name={open ? 'caretDown' : 'caretRight'} />
                    <span class="nbp-title">{TITLES[section]}</span>
                    <span class="nbp-digest">{open && digest}</span>
                  </button>
                </h3>
                {open && <div class="nbp-body">{body}</div>}
              </section>
            );
          })}
        </div>
      )}
    </FeedContext.Provider>
  );
}

/** A few words for the section's heading, and its body. */
function content(
  section: Section,
  update: Update,
  summary: Summary,
  feed: Feed,
): [ComponentChildren, ComponentChildren] {
  const { tasks, store, machine } = summary;
  switch (section) {
    case 'tasks':
      return [
        tasks && joined(...(['running', 'waiting'] as const).map((s) => tasks[s] && `${count(tasks[s])} ${s}`)),
        tasks && <Tasks update={update} groupCount={tasks.groups} />,
      ];
    case 'engines': {
      const actors = update.actors?.filter((actor) => actor.state !== 'dead').length;
      return [
        joined(plural(summary.engines, 'engine'), actors && plural(actors, 'actor')),
        update.engines && <Engines engines={update.engines} actors={update.actors ?? []} total={summary.engines} />,
      ];
    }
    case 'hardware':
      return [
        machine && (machine.gpus ? plural(machine.gpus, 'GPU') : `CPU ${measure(machine.cpu.at(-1), '%')}`),
        <Hardware machine={machine} gpus={update.gpus ?? []} nodes={update.nodes ?? []} />,
      ];
    case 'store':
      return [
        store && `${size(store.used)} of ${size(store.capacity)}`,
        store && <Store use={store} objects={update.objects ?? []} />,
      ];
    case 'logs':
      return [null, <Logs lines={feed.tail.lines} />];
    case 'timeline':
      return [null, update.bars && <Timeline bars={update.bars} />];
  }
}

function NoRuntime({ inScript }: { inScript: boolean }) {
  return (
    <div class="nbp-placeholder">
      <h3>No runtime is running</h3>
      <p>It starts with the first task. To start it now, run this in {inScript ? 'your script' : 'a cell'}:</p>
      <pre>{'import nbparallel as nbp\nnbp.init()'}</pre>
    </div>
  );
}
