/** Text with ANSI escapes, as pieces of plain text and their styles. */

import Anser from 'anser';

export interface Piece {
  text: string;
  style: Record<string, string>;
}

const BASIC = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'];

export function parseAnsi(text: string): Piece[] {
  return Anser.ansiToJson(text, { use_classes: true, remove_empty: true, hyperlinks: true }).map((entry) => {
    const [foreground, background] = [colour(entry.fg, entry.fg_truecolor), colour(entry.bg, entry.bg_truecolor)];
    const has = (decoration: Anser.DecorationName) => entry.decorations.includes(decoration);
    const style = {
      ...(foreground && { color: foreground }),
      ...(background && { background: `color-mix(in srgb, ${background} 35%, transparent)` }),
      ...(has('bold') && { fontWeight: 'bold' }),
      ...(has('dim') && { opacity: '0.7' }),
      ...(has('italic') && { fontStyle: 'italic' }),
      ...(has('underline') && { textDecoration: 'underline' }),
    };
    return { text: entry.content, style };
  });
}

function colour(name: string | null, trueColour: string | null): string | undefined {
  const word = name?.split('-').at(-1) ?? '';
  if (BASIC.includes(word)) {
    return `var(--nbp-ansi-${word})`;
  }
  if (word === 'truecolor') {
    return `rgb(${trueColour})`;
  }
  return name?.startsWith('ansi-palette-') ? fromPalette(Number(word)) : undefined;
}

/** Of 256 colours, 16 to 231 are a cube of six levels a side, and the rest are greys. */
function fromPalette(index: number): string {
  const cube = [36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6).map((level) => level && 55 + 40 * level);
  return `rgb(${(index < 232 ? cube : Array<number>(3).fill(8 + 10 * (index - 232))).join()})`;
}
