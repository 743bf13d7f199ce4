/** What the view and the monitor say to each other. `nbparallel/_monitor/updates.py` is the other side. */

export const SECTIONS = ['tasks', 'engines', 'hardware', 'store', 'logs', 'timeline'] as const;
export type Section = (typeof SECTIONS)[number];

export type Host = 'sidebar' | 'widget' | 'page';

/** A trial is stopped by its scheduler. A task is skipped if one that it needed did not succeed. */
export const STATES = ['finished', 'stopped', 'failed', 'cancelled', 'skipped', 'running', 'waiting'] as const;
export type State = (typeof STATES)[number];
export type Counts = Partial<Record<State, number>>;

/** One run of a cell. */
export interface Cell {
  origin: number;
  count: number;
  id: string;
  title: string;
}

/** The tasks of one function from one run of a cell, or the trials of a search. */
export interface Group extends Counts {
  name: string;
  origin: number;
  reason?: string;
  stalled?: boolean;
  seconds?: number;
  /** What its skipped tasks needed. */
  needs?: string;
  /** It has been run again, by its cell or by a retry. */
  is_old?: boolean;
  is_search?: boolean;
}

export interface Task {
  id: string;
  name: string;
  state: State;
  origin: number;
  engine?: number;
  seconds?: number;
  waiting_for?: string;
  trial?: string;
}

export interface Failure {
  id: string;
  name: string;
  origin: number;
  count: number;
  headline: string;
  error: string;
}

/** A detached cell's process, which belongs to no runtime. */
export interface Job {
  id: string;
  title: string;
  state: 'running' | 'finished' | 'stopped' | 'failed' | 'cancelled' | 'died';
  cpus: number;
  gpus: number;
  seconds?: number;
}

export type Bar = [
  engine: number,
  kind: State | 'span',
  name: string,
  origin: number,
  start: number,
  end: number,
  count: number,
];

export interface Engine {
  id: number;
  state: string;
  origin: number;
  gpus: (number | string)[];
  actor?: string;
  task?: string;
  task_name?: string;
  node?: string;
  cpu: number | null;
  memory: number | null;
}

export interface Actor {
  id: string;
  class: string;
  state: string;
  origin: number;
  names: string[];
  name?: string;
  engine?: number;
  restarts: number;
  calls: number;
  error?: string;
}

export interface StoredObject {
  id: string;
  size: number;
  type?: string;
  where: string;
  made_by: string;
  origin: number;
  names: string[];
  holders: string[];
}

export interface StoreUse {
  capacity: number;
  used: number;
  spilled: number;
  objects: number;
}

export type LogEntry = [number: number, engine: number, stream: string, text: string];

/** Percentages, oldest first; null where there was no reading. */
export type Series = (number | null)[];

export interface Machine {
  ages: number[];
  cpu: Series;
  memory: Series;
  memory_used: number;
  memory_total: number;
  gpus: number;
}

/** A field that the card does not support is absent. */
export interface Gpu {
  id: number | string;
  name?: string;
  node?: string;
  utilization?: number;
  memory_used?: number;
  memory_total?: number;
  temperature?: number;
  power?: number;
  holders: [engine: number, work: string][];
  utilizations: Series;
  memories: Series;
}

/** One machine of a cluster. */
export interface ClusterNode {
  node: string;
  cpu: number | null;
  memory_used: number | null;
  memory_total: number | null;
  resources: Record<string, number>;
}

export interface Summary {
  runtime: string;
  engines: number;
  tasks?: Counts & { groups: number; failing: number };
  store?: StoreUse;
  machine?: Machine | null;
}

/** With neither a summary nor an error, no runtime is running. A table is there if its section was asked for. */
export interface Update {
  error?: string;
  summary?: Summary;
  cells?: Cell[];
  groups?: Group[];
  tasks?: Task[];
  failures?: Failure[];
  jobs?: Job[] | null;
  bars?: Bar[];
  engines?: Engine[];
  actors?: Actor[];
  objects?: StoredObject[];
  logs?: LogEntry[];
  gpus?: Gpu[];
  nodes?: ClusterNode[];
}

export type Action =
  | { ask: 'cancel'; task: string }
  | { ask: 'cancelgroup'; name: string; origin: number }
  | { ask: 'stop'; origin: number }
  | { ask: 'stopjob' | 'canceljob'; job: string }
  | { ask: 'kill'; actor: string };

export type Request = { ask: 'update'; sections: Section[]; logs_after: number } | (Action & { runtime: string });

/** All that differs between the hosts. */
export interface Transport {
  /** Rejects if there is no connection. */
  ask(request: Request): Promise<Update>;
  /** Hear of updates that were not asked for. Returns a function that ends this. */
  subscribe?(listener: (update: Update) => void): () => void;
  /** Scroll the notebook to a cell. */
  reveal?: (cell: Cell) => void;
  /** Whether requests may have to wait until the running cell has ended. */
  queues?: boolean;
}

/** The DOM event by which a widget asks the sidebar's extension to reveal a cell. */
export const REVEAL_EVENT = 'nbparallel:reveal';
