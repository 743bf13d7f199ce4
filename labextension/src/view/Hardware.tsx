import { joined, measure, size } from '../format';
import type { Gpu, Machine } from '../protocol';
import { Chart } from './Chart';
import { More, Name, Note } from './parts';

export function Hardware({ machine, gpus }: { machine?: Machine | null; gpus: Gpu[] }) {
  if (!machine) {
    return <Note>Measuring…</Note>;
  }
  const { ages, cpu, memory } = machine;
  return (
    <>
      <div class="nbp-row nbp-charts">
        <Chart label="CPU" kind="load" figure={measure(cpu.at(-1), '%')} series={cpu} ages={ages} />
        <Chart label="RAM" kind="memory" figure={share(machine)} series={memory} ages={ages} />
      </div>
      {machine.gpus === 0 && <Note>This runtime has no GPUs.</Note>}
      <ul class="nbp-list">
        {gpus.map((gpu) => (
          <Card key={`${gpu.node} ${gpu.id}`} gpu={gpu} ages={ages} />
        ))}
      </ul>
      <More missing={machine.gpus - gpus.length} />
    </>
  );
}

/** "3.2/16 GB" */
function share({ memory_used: used, memory_total: total }: Gpu | Machine): string {
  if (used == null || total == null) {
    return size(used);
  }
  return `${(used / 1e9).toFixed(used < 1e10 ? 1 : 0)}/${(total / 1e9).toFixed(total < 1e10 ? 1 : 0)} GB`;
}

function Card({ gpu, ages }: { gpu: Gpu; ages: number[] }) {
  const holders = gpu.holders.map(([engine, work]) => (work ? `${work} on engine ${engine}` : `engine ${engine}`));
  const or = (value: number | undefined, unit: string, field: string) =>
    value === undefined ? `${field} n/a` : measure(value, unit);
  return (
    <li class="nbp-row">
      <div class="nbp-line">
        <span class="nbp-label" title={String(gpu.id)}>
          GPU {String(gpu.id).slice(0, 12)}
        </span>
        <Name text={joined(gpu.name ?? 'n/a', gpu.node)} />
      </div>
      <div class="nbp-charts">
        <Chart label="Use" kind="load" figure={measure(gpu.utilization, '%')} series={gpu.utilizations} ages={ages} />
        <Chart label="Memory" kind="memory" figure={share(gpu)} series={gpu.memories} ages={ages} />
      </div>
      <div class="nbp-detail">
        {joined(
          or(gpu.temperature, ' °C', 'temperature'),
          or(gpu.power, ' W', 'power'),
          holders.length ? `held by ${holders.join(', ')}` : 'free',
        )}
      </div>
    </li>
  );
}
