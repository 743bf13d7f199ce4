import { useState } from 'preact/hooks';

import { parseAnsi } from '../ansi';
import { count, duration, joined, plural, withoutPrompt } from '../format';
import { STATES, type Failure, type Group, type Job, type Task, type Update } from '../protocol';
import { ActionButton, CellLink, findCell, Icon, More, Name, Note, Pieces, useFeed } from './parts';

const MOST_TASKS = 20;

export function Tasks({ update, groupCount }: { update: Update; groupCount: number }) {
  const { groups = [], tasks = [], failures = [] } = update;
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
            key={`${group.origin} ${group.name}`}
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

function GroupRow({ group, tasks, failures }: { group: Group; tasks: Task[]; failures: Failure[] }) {
  const [open, setOpen] = useState(false);
  const { name, origin, running = 0, waiting = 0, finished = 0 } = group;
  const total = STATES.reduce((sum, state) => sum + (group[state] ?? 0), 0);
  const unfinished = running + waiting;
  const feed = useFeed();
  const cell = findCell(feed, origin);
  const canStop = name.startsWith('%%remote') && running > 0 && feed.update?.jobs;
  const others = STATES.slice(1).map((state) => group[state] && `${count(group[state])} ${state}`);
  const listed = tasks.slice(0, MOST_TASKS);
  return (
    <li class="nbp-row">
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
          {count(finished)}/{count(total)}
        </span>
        {canStop && <ActionButton action={{ ask: 'stop', origin }} subject={name} />}
        {unfinished > 0 && <ActionButton action={{ ask: 'cancelgroup', name, origin }} subject={name} />}
      </div>
      {name.startsWith('%%remote') && cell && <div class="nbp-detail nbp-code">{cell.title}</div>}
      <div
        class="nbp-meter"
        role="progressbar"
        aria-label={name}
        aria-valuemax={total}
        aria-valuenow={total - unfinished}
      >
        {STATES.map((state) => group[state] && <span class={`nbp-mod-${state}`} style={{ flexGrow: group[state] }} />)}
      </div>
      <div class="nbp-detail">{joined(...others)}</div>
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
    <li class="nbp-row">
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
      <Name text={joined(`#${task.id}`, task.state === 'running' ? running : `waits for ${task.waiting_for}`)} />
      <ActionButton action={{ ask: 'cancel', task: task.id }} subject={`task ${task.id}`} />
    </li>
  );
}

function FailureRow({ failure }: { failure: Failure }) {
  const pieces = parseAnsi(failure.error.trimEnd());
  const lines = pieces
    .map((piece) => piece.text)
    .join('')
    .split('\n');
  // A traceback says what went wrong after its indented frames. Our own reports say it first.
  const lastFrame = lines.map((line) => line.startsWith('  ')).lastIndexOf(true);
  const headline = (failure.error.includes('Traceback') && lines[lastFrame + 1]) || lines[0];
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
