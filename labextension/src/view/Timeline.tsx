import { duration, joined } from '../format';
import type { Bar } from '../protocol';
import { findCell, Note, useFeed } from './parts';

/** A lane for each engine. Its tasks fill the lane, and its `profile` spans run along the foot. */
export function Timeline({ bars }: { bars: Bar[] }) {
  const feed = useFeed();
  if (bars.length === 0) {
    return <Note>No task has run yet.</Note>;
  }
  const first = Math.min(...bars.map((bar) => bar[4]));
  const span = Math.max(...bars.map((bar) => bar[5] - first), 1e-4);
  const engines = [...new Set(bars.map(([engine]) => engine))].sort((a, b) => a - b);
  const spans = [...new Set(bars.filter((bar) => bar[1] === 'span').map((bar) => bar[2]))].sort();
  const hue = (name: string) => `var(--nbp-span-${spans.indexOf(name) % 4})`;

  const draw = ([, kind, name, origin, start, end, count]: Bar) => {
    const cell = findCell(feed, origin);
    const style = { left: `${(100 * (start - first)) / span}%`, width: `${(100 * (end - start)) / span}%` };
    return (
      <span
        class={`nbp-bar nbp-mod-${kind}`}
        style={kind === 'span' ? { ...style, background: hue(name) } : style}
        title={joined(count > 1 ? `${count}× ${name}` : name, kind, duration(end - start), cell && `[${cell.count}]`)}
        onClick={() => cell && feed.transport.reveal?.(cell)}
      />
    );
  };

  return (
    <figure class="nbp-timeline">
      <figcaption class="nbp-line">
        <span>By engine</span>
        <span class="nbp-figure">{duration(span)}</span>
      </figcaption>
      <div class="nbp-lanes">
        {engines.map((engine) => (
          <div key={engine} class="nbp-lane">
            <span class="nbp-engine">{engine || 'K'}</span>
            <div title={engine ? undefined : 'The kernel'}>
              {bars
                .filter((bar) => bar[0] === engine)
                .sort((a, b) => b[5] - b[4] - (a[5] - a[4])) // a span inside another lies on top of it
                .map(draw)}
            </div>
          </div>
        ))}
      </div>
      <div class="nbp-legend">
        {spans.slice(0, 8).map((name) => (
          <span key={name}>
            <i style={{ background: hue(name) }} />
            {name}
          </span>
        ))}
      </div>
    </figure>
  );
}
