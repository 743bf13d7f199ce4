import type { ComponentChildren } from 'preact';

import type { Feed } from '../feed';
import { count, joined, measure, plural, size } from '../format';
import { SECTIONS, type Host, type Section, type Summary, type Update } from '../protocol';
import { Engines } from './Engines';
import { Hardware } from './Hardware';
import { Logs } from './Logs';
import { FeedContext, Icon } from './parts';
import { Resizable } from './Resizable';
import { Store } from './Store';
import { Tasks } from './Tasks';
import { Timeline } from './Timeline';

interface Props {
  feed: Feed;
  toggle: (section: Section) => void;
  host: Host;
}

const TITLES = {
  tasks: 'Tasks',
  engines: 'Engines',
  hardware: 'Hardware',
  store: 'Object store',
  logs: 'Logs',
  timeline: 'Timeline',
};

export function Panel({ feed, toggle, host }: Props) {
  const { update } = feed;
  const summary = update?.summary;
  return (
    <FeedContext.Provider value={feed}>
      <Messages feed={feed} />
      {update && !summary && !update.error && <NoRuntime inScript={host === 'page'} />}
      {summary && (
        <div key={summary.runtime} class={`nbp-sections ${update.error ? 'nbp-mod-stale' : ''}`}>
          {SECTIONS.map((section) => {
            const open = feed.sections.includes(section);
            const [digest, body] = content(section, update, summary, feed);
            return (
              <section
                key={section}
                class={`nbp-section nbp-mod-${section}`}
                aria-label={TITLES[section]}
                tabIndex={-1}
              >
                <h3>
                  <button aria-expanded={open} onClick={() => toggle(section)}>
                    <Icon name={open ? 'caretDown' : 'caretRight'} />
                    <span class="nbp-title">{TITLES[section]}</span>
                    <span class="nbp-digest">{open && digest}</span>
                  </button>
                </h3>
                {open && (
                  <Resizable title={TITLES[section]} memory={host === 'widget' ? undefined : `height-of-${section}`}>
                    {body}
                  </Resizable>
                )}
              </section>
            );
          })}
        </div>
      )}
    </FeedContext.Provider>
  );
}

function Messages({ feed }: { feed: Feed }) {
  const { update, notice, unheard } = feed;
  return (
    <div class="nbp-messages">
      {update?.error && (
        <p class="nbp-problem" role="alert">
          {update.error}
        </p>
      )}
      {unheard.length > 0 && (
        <p class="nbp-problem" role="alert">
          The kernel is busy, and has not heard "{unheard.join('", "')}". Interrupt the running cell to let that
          through.
        </p>
      )}
      {notice && (
        <p class="nbp-problem" role="alert">
          {notice} <button onClick={() => feed.tell('')}>Dismiss</button>
        </p>
      )}
    </div>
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
      return [tasks && <TasksDigest {...tasks} />, tasks && <Tasks update={update} groupCount={tasks.groups} />];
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

function TasksDigest({ failing, running, waiting }: NonNullable<Summary['tasks']>) {
  const rest = joined(running && `${count(running)} running`, waiting && `${count(waiting)} waiting`);
  return (
    <>
      {failing > 0 && <span class="nbp-failing">{count(failing)} failed</span>}
      {failing > 0 && rest && ' · '}
      {rest}
    </>
  );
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
