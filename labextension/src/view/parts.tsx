/** Small pieces that several sections use. */

import caretDown from 'jupyterlab-icons/arrow/caret-down.svg';
import caretRight from 'jupyterlab-icons/arrow/caret-right.svg';
import caretUp from 'jupyterlab-icons/arrow/caret-up.svg';
import search from 'jupyterlab-icons/toolbar/search.svg';
import { createContext, type ComponentChildren } from 'preact';
import { useContext } from 'preact/hooks';

import type { Piece } from '../ansi';
import type { Feed } from '../feed';
import { count } from '../format';
import type { Cell } from '../protocol';
import type { Aim } from './aim';

export const FeedContext = createContext<Feed | null>(null);
export const AimContext = createContext<Aim | null>(null);

export function useFeed(): Feed {
  return useContext(FeedContext)!;
}

export function findCell(feed: Feed, origin: number): Cell | undefined {
  return feed.update?.cells?.find((cell) => cell.origin === origin);
}

const ICONS = { caretDown, caretRight, caretUp, search };

/** As a mask, an icon takes the colour of the text around it in any theme. */
export function Icon({ name }: { name: keyof typeof ICONS }) {
  const image = `url("data:image/svg+xml,${encodeURIComponent(ICONS[name])}")`;
  return <span class="nbp-icon" style={{ '--nbp-icon': image }} />;
}

/** The cell's prompt. Where the host can, it leads to the cell. */
export function CellLink({ origin }: { origin: number }) {
  const feed = useFeed();
  const [cell, reveal] = [findCell(feed, origin), feed.transport.reveal];
  if (!cell) {
    return null;
  }
  return reveal ? (
    <button class="nbp-cell" title={cell.title} aria-label={`Go to cell ${cell.count}`} onClick={() => reveal(cell)}>
      [{cell.count}]
    </button>
  ) : (
    <span class="nbp-cell" title={cell.title}>
      [{cell.count}]
    </span>
  );
}

/** A name that is cut short if it must be, and then shows in full under the pointer. */
export function Name({ text }: { text: string }) {
  return (
    <span class="nbp-name" title={text}>
      {text}
    </span>
  );
}

export function Pieces({ pieces }: { pieces: Piece[] }) {
  return (
    <>
      {pieces.map(({ text, style }) => (
        <span style={style}>{text}</span>
      ))}
    </>
  );
}

export function Note({ children }: { children: ComponentChildren }) {
  return <p class="nbp-note">{children}</p>;
}

export function More({ missing }: { missing: number }) {
  return missing > 0 ? <Note>and {count(missing)} more</Note> : null;
}
