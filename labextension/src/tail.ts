/** The last lines of one runtime's logs. */

import { parseAnsi, type Piece } from './ansi';
import type { LogEntry } from './protocol';

export interface Line {
  key: number;
  /** 0 for the kernel, and for remarks of the panel's own. */
  engine: number;
  stream: string;
  pieces: Piece[];
}

const MOST_LINES = 2000;
const MOST_PIECES = 300;

export class Tail {
  lines: Line[] = [];
  /** The number of the last entry that was taken. */
  seen = 0;
  private keys = 0;
  private unfinished = new Map<string, { line: Line; returned: boolean }>();

  /** Entries come newest first, and may repeat those of the last call. */
  add(entries: LogEntry[]): void {
    for (const [number, engine, stream, text] of entries.filter(([number]) => number > this.seen).reverse()) {
      if (this.seen && number > this.seen + 1) {
        this.unfinished.clear();
        this.newLine(0, 'note').pieces.push({ text: '… some output is left out here', style: {} });
      }
      this.seen = number;
      for (const { text: run, style } of parseAnsi(text)) {
        run.split(/([\r\n])/).forEach((part) => part && this.write(engine, stream, { text: part, style }));
      }
    }
    if (this.lines.length > MOST_LINES) {
      this.lines = this.lines.slice(-MOST_LINES);
      const oldest = this.lines[0]!.key;
      this.unfinished = new Map([...this.unfinished].filter(([, { line }]) => line.key >= oldest));
    }
  }

  /** After a carriage return, text replaces its line, as a progress bar expects. */
  private write(engine: number, stream: string, piece: Piece): void {
    const writer = `${engine} ${stream}`;
    const open = this.unfinished.get(writer) ?? { line: this.newLine(engine, stream), returned: false };
    this.unfinished.set(writer, open);
    if (piece.text === '\n') {
      this.unfinished.delete(writer);
    } else if (piece.text === '\r') {
      open.returned = true;
    } else {
      const shown = { ...piece, text: piece.text.replaceAll('\b', '') };
      open.line.pieces = open.returned ? [shown] : [...open.line.pieces.slice(-MOST_PIECES), shown];
      open.returned = false;
    }
  }

  private newLine(engine: number, stream: string): Line {
    const line = { key: this.keys++, engine, stream, pieces: [] };
    this.lines.push(line);
    return line;
  }
}
