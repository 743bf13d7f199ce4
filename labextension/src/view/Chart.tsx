import type { Series } from '../protocol';

const SECONDS = 120;

interface Props {
  label: string;
  /** The present value, in words. */
  figure: string;
  series: Series;
  /** How many seconds ago each value was read. */
  ages: number[];
  kind: 'load' | 'memory';
}

/** The last two minutes, from 0 to 100%. A missing reading is a gap. */
export function Chart({ label, figure, series, ages, kind }: Props) {
  const runs: [number, number][][] = [[]];
  series.forEach((value, index) => {
    if (value === null) {
      runs.push([]);
    } else {
      runs.at(-1)!.push([SECONDS - (ages[ages.length - series.length + index] ?? 0), 100 - value]);
    }
  });
  return (
    <figure class={`nbp-chart nbp-mod-${kind}`}>
      <figcaption class="nbp-line">
        <span>{label}</span>
        <span class="nbp-figure">{figure}</span>
      </figcaption>
      <svg viewBox={`0 -3 ${SECONDS} 106`} preserveAspectRatio="none" role="img">
        <title>{`${label} in the last two minutes`}</title>
        {runs
          .filter((run) => run.length)
          .map((run) => (
            <>
              <polygon points={`${run[0]![0]},103 ${run.join(' ')} ${run.at(-1)![0]},103`} />
              <polyline points={run.join(' ')} />
            </>
          ))}
      </svg>
    </figure>
  );
}
