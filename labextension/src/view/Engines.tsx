import { joined, measure, plural, size, withoutPrompt } from '../format';
import type { Actor, Engine } from '../protocol';
import { ActionButton } from './ActionButton';
import { CellLink, More, Name, Note } from './parts';

const MOST_DEAD = 5;

export function Engines({ engines, actors, total }: { engines: Engine[]; actors: Actor[]; total: number }) {
  const byActor = new Map(engines.map((engine) => [engine.actor, engine]));
  const dead = actors.filter((actor) => actor.state === 'dead');
  const shown = [...actors.filter((actor) => actor.state !== 'dead'), ...dead.slice(-MOST_DEAD)];
  const plain = engines.filter((engine) => !shown.some((actor) => actor.id === engine.actor));
  return (
    <>
      {total + shown.length === 0 && <Note>No engine is running.</Note>}
      <ul class="nbp-list">
        {plain.map((engine) => (
          <EngineRow key={engine.id} engine={engine} />
        ))}
        {shown.map((actor) => (
          <ActorRow key={`actor ${actor.id}`} actor={actor} engine={byActor.get(actor.id)} />
        ))}
      </ul>
      <More missing={total - engines.length} />
    </>
  );
}

function usage({ cpu, memory, gpus, node }: Engine): string {
  return joined(`CPU ${measure(cpu, '%')}`, size(memory), gpus.length && `GPU ${gpus.join(', ')}`, node);
}

function EngineRow({ engine }: { engine: Engine }) {
  return (
    <li class="nbp-row">
      <div class="nbp-line">
        <span class={`nbp-dot nbp-mod-${engine.state}`} />
        <span class="nbp-label">Engine {engine.id}</span>
        {engine.task_name && <Name text={withoutPrompt(engine.task_name)} />}
        <CellLink origin={engine.origin} />
      </div>
      <div class="nbp-detail nbp-indented">{joined(engine.state, usage(engine))}</div>
    </li>
  );
}

function ActorRow({ actor, engine }: { actor: Actor; engine?: Engine }) {
  const known = actor.name ?? actor.names[0];
  const label = known ? `${known} (${actor.class})` : actor.class;
  const state = actor.state === 'alive' && engine ? engine.state : actor.state;
  const queued = actor.calls - (engine?.task ? 1 : 0);
  return (
    <li class="nbp-row" tabIndex={-1}>
      <div class="nbp-line">
        <span class={`nbp-dot nbp-mod-${state}`} />
        <Name text={label} />
        <CellLink origin={actor.origin} />
        {actor.state !== 'dead' && <ActionButton action={{ ask: 'kill', actor: actor.id }} subject={label} />}
      </div>
      <div class="nbp-detail nbp-indented">{actor.error ?? joined(state, engine && usage(engine))}</div>
      {engine && (
        <div class="nbp-detail nbp-indented">
          {joined(
            `actor on engine ${engine.id}`,
            actor.restarts && plural(actor.restarts, 'restart'),
            queued > 0 && plural(queued, 'more call'),
            engine.task_name && withoutPrompt(engine.task_name),
          )}{' '}
          <CellLink origin={engine.origin} />
        </div>
      )}
    </li>
  );
}
