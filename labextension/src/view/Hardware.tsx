import { joined, measure, plural, size } from '../format';
import type { ClusterNode, Gpu, Machine } from '../protocol';
import { Chart } from './Chart';
import { More, Name, Note } from './parts';

interface Props {
  machine?: Machine | null;
  gpus: Gpu[];
  nodes: ClusterNode[];
}

export function Hardware({ machine, gpus, nodes }: Props) {
  if (!machine) {
    return <Note>Measuring…</Note>;
  }
  const { ages, cpu, memory } = machine;
  return (
    <ul class="nbp-list">
      {gpus.map((gpu) => (
        <Card key={`${gpu.node} ${gpu.id}`} gpu={gpu} ages={ages} />
      ))}
      <li>
        <More missing={machine.gpus - gpus.length} />
        <div class="nbp-row">
          {nodes.length + gpus.length > 0 && (
            <div class="nbp-line nbp-label">{nodes.length ? "The kernel's machine" : 'Machine'}</div>
          )}
          <div class="nbp-charts">
            <Chart label="CPU" kind="load" figure={measure(cpu.at(-1), '%')} series={cpu} ages={ages} />
            <Chart label="RAM" kind="memory" figure={share(machine)} series={memory} ages={ages} />
          </div>
        </div>
        {machine.gpus === 0 && <Note>This runtime has no GPUs.</Note>}
      </li>
      {nodes.map((node) => (
        <NodeRow key={node.node} node={node} />
      ))}
    </ul>
  );
}

function NodeRow({ node }: { node: ClusterNode }) {
  const { CPU = 0, GPU = 0 } = node.resources;
  return (
    <li class="nbp-row">
      <div class="nbp-line">
        <span class="nbp-label">Node</span>
        <Name text={node.node} />
      </div>
      <div class="nbp-detail">
        {joined(`${plural(CPU, 'CPU')} at ${measure(node.cpu, '%')}`, `RAM ${share(node)}`, GPU && plural(GPU, 'GPU'))}
      </div>
    </li>
  );
}

/** "3.2/16 GB" */
function share({ memory_used: used, memory_total: total }: Gpu | Machine | ClusterNode): string {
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
