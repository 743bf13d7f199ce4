import { useContext, useRef, useState } from 'preact/hooks';

import { parseAnsi } from '../ansi';
import { count, duration, joined, plural, withoutPrompt } from '../format';
import { STATES, type Failure, type Group, type Job, type Task, type Update } from '../protocol';
import { ActionButton } from './ActionButton';
import { AimContext, CellLink, findCell, Icon, More, Name, Note, Pieces, useFeed } from './parts';

const MOST_TASKS = 20;

export function Tasks({ update, groupCount }: { update: Update; groupCount: number }) {
  const { tasks = [], failures = [] } = update;
  const groups = useSteadyOrder(update.groups ?? []);
  const belongsTo = (group: Group) => (row: Task | Failure) => row.name === group.name && row.origin === group.origin;
  return (
    <>
      {groups.length === 0 && !update.jobs?.length && <Note>No tasks yet.</Note>}
      <ul class="nbp-list">
        {update.jobs?.map((job) => (
          <JobRow key={job.id} job={job} />
        ))}
        {groups.map((group) => (
          <GroupRow
            key={keyOf(group)}
            group={group}
            tasks={tasks.filter(belongsTo(group))}
            failures={failures.filter(belongsTo(group))}
          />
        ))}
      </ul>
      <More missing={groupCount - groups.length} />
    </>
  );
}

function keyOf(group: Group): string {
  return `${group.origin} ${group.name}`;
}

/** While the pointer is busy in the panel, rows keep their places, and new ones come last. */
function useSteadyOrder(groups: Group[]): Group[] {
  const places = useRef(new Map<string, number>());
  const place = (group: Group) => places.current.get(keyOf(group)) ?? places.current.size;
  const ordered = useContext(AimContext)!.holdsOrder ? [...groups].sort((a, b) => place(a) - place(b)) : groups;
  places.current = new Map(ordered.map((group, index) => [keyOf(group), index]));
  return ordered;
}

function describe(group: Group, total: number): string {
  const counts = STATES.slice(1).map((state) => {
    const notRun = `${group.skipped === total ? '' : `${count(group.skipped ?? 0)} `}not run: needs ${group.needs}`;
    return group[state] && (state === 'skipped' ? notRun : `${count(group[state])} ${state}`);
  });
  return joined(
    group.is_search && 'search',
    ...counts,
    group.seconds && duration(group.seconds),
    group.is_old && 'since run again',
  );
}

function GroupRow({ group, tasks, failures }: { group: Group; tasks: Task[]; failures: Failure[] }) {
  const [open, setOpen] = useState(false);
  const { name, origin, running = 0, waiting = 0, finished = 0, stopped = 0 } = group;
  const total = STATES.reduce((sum, state) => sum + (group[state] ?? 0), 0);
  const unfinished = running + waiting;
  const feed = useFeed();
  const cell = findCell(feed, origin);
  const canStop = /^%%(remote|parallel \[)/.test(name) && running > 0;
  const listed = tasks.slice(0, MOST_TASKS);
  return (
    <li class={`nbp-row ${group.is_old ? 'nbp-mod-old' : ''}`} tabIndex={-1}>
      <div class="nbp-line">
        {unfinished > 0 ? (
          <button class="nbp-disclose" aria-expanded={open} onClick={() => setOpen(!open)}>
            <Icon name={open ? 'caretDown' : 'caretRight'} />
            <Name text={withoutPrompt(name)} />
          </button>
        ) : (
          <Name text={withoutPrompt(name)} />
        )}
        <CellLink origin={origin} />
        <span class="nbp-figure">
          {count(finished + stopped)}/{count(total)}
        </span>
        {canStop && <ActionButton action={{ ask: 'stop', origin }} subject={name} />}
        {unfinished > 0 && <ActionButton action={{ ask: 'cancelgroup', name, origin }} subject={name} />}
      </div>
      {name.startsWith('%%') && cell && (
        <div class="nbp-detail nbp-code" title={cell.title}>
          {cell.title}
        </div>
      )}
      <div
        class="nbp-meter"
        role="progressbar"
        aria-label={name}
        aria-valuemax={total}
        aria-valuenow={total - unfinished}
      >
        {STATES.map((state) => group[state] && <span class={`nbp-mod-${state}`} style={{ flexGrow: group[state] }} />)}
      </div>
      <div class="nbp-detail">{describe(group, total)}</div>
      {group.reason && <div class={`nbp-detail ${group.stalled ? 'nbp-warning' : ''}`}>Waits for {group.reason}</div>}
      {open && unfinished > 0 && (
        <div class="nbp-nested">
          <ul>
            {listed.map((task) => (
              <TaskRow key={task.id} task={task} />
            ))}
          </ul>
          <More missing={unfinished - listed.length} />
        </div>
      )}
      {failures.map((failure) => (
        <FailureRow key={failure.id} failure={failure} />
      ))}
    </li>
  );
}

function JobRow({ job }: { job: Job }) {
  const { id, state } = job;
  const running = state === 'running';
  const holds = running ? [job.cpus && plural(job.cpus, 'CPU'), job.gpus && plural(job.gpus, 'GPU')] : [];
  const time = job.seconds !== undefined && duration(job.seconds);
  return (
    <li class="nbp-row" tabIndex={-1}>
      <div class="nbp-line">
        <Name text={`Job ${id}`} />
        {running && <ActionButton action={{ ask: 'stopjob', job: id }} subject={`job ${id}`} />}
        {running && <ActionButton action={{ ask: 'canceljob', job: id }} subject={`job ${id}`} />}
      </div>
      <div class="nbp-detail nbp-code">{job.title}</div>
      <div class={`nbp-detail ${state === 'died' || state === 'failed' ? 'nbp-warning' : ''}`}>
        {joined('detached', state, time, ...holds, !running && state !== 'died' && 'run its cell to take the result')}
      </div>
    </li>
  );
}

function TaskRow({ task }: { task: Task }) {
  const running = joined(`engine ${task.engine}`, duration(task.seconds ?? 0));
  return (
    <li class="nbp-line">
      <span class={`nbp-dot nbp-mod-${task.state}`} />
      <Name
        text={joined(task.trial ?? `#${task.id}`, task.state === 'running' ? running : `waits for ${task.waiting_for}`)}
      />
      <ActionButton action={{ ask: 'cancel', task: task.id }} subject={task.trial ?? `task ${task.id}`} />
    </li>
  );
}

function FailureRow({ failure }: { failure: Failure }) {
  const pieces = parseAnsi(failure.error.trimEnd());
  const headline = parseAnsi(failure.headline)
    .map((piece) => piece.text)
    .join('');
  return (
    <details class="nbp-failure">
      <summary title={headline}>
        {failure.count > 1 && `${failure.count}× `}
        {headline}
      </summary>
      <pre tabIndex={0}>
        <Pieces pieces={pieces} />
      </pre>
    </details>
  );
}
