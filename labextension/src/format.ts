/** Figures as the panel spells them. What is unknown is "n/a", never 0. */

type Figure = number | null | undefined;

export function count(value: number): string {
  return value.toLocaleString('en-US');
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function measure(value: Figure, unit: string): string {
  return value == null ? 'n/a' : `${Math.round(value)}${unit}`;
}

export function size(bytes: Figure): string {
  if (bytes == null) {
    return 'n/a';
  }
  let value = bytes;
  for (const unit of ['B', 'kB', 'MB', 'GB']) {
    if (value < 999.5) {
      return `${short(value)} ${unit}`;
    }
    value /= 1000;
  }
  return `${short(value)} TB`;
}

export function duration(seconds: number): string {
  if (seconds < 1) {
    return `${short(seconds * 1000)} ms`;
  }
  if (seconds < 120) {
    return `${short(seconds)} s`;
  }
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** A remote cell's task has the cell's prompt in its name, and the panel puts a link there. */
export function withoutPrompt(name: string): string {
  return name.replace(/^(%%remote|%%parallel) \[\d+\]$/, '$1');
}

/** The parts that are there, in one line. */
export function joined(...parts: (string | false | 0 | null | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

function short(value: number): number {
  return Number(value.toFixed(value < 10 ? 1 : 0));
}
