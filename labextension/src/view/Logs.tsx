import { useLayoutEffect, useRef, useState } from 'preact/hooks';

import type { Line } from '../tail';
import { Icon, Note, Pieces } from './parts';

const MOST_SHOWN = 500;

export function Logs({ lines }: { lines: Line[] }) {
  const [engine, setEngine] = useState(0);
  const [text, setText] = useState('');
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current && scroller.current) {
      scroller.current.scrollTop = scroller.current.scrollHeight;
    }
  });

  const engines = [...new Set([engine, ...lines.map((line) => line.engine)])].filter(Boolean).sort((a, b) => a - b);
  const wanted = text.toLowerCase();
  const plain = (line: Line) => line.pieces.map((piece) => piece.text).join('');
  const shown = lines.filter(
    (line) => (!engine || line.engine === engine) && (!wanted || plain(line).toLowerCase().includes(wanted)),
  );

  return (
    <>
      {/* The notebook must not take keys that are typed into an inline view. */}
      <div class="nbp-filters" data-lm-suppress-shortcuts>
        <label>
          <input
            type="text"
            placeholder="Filter"
            aria-label="Filter logs by text"
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
          <Icon name="search" />
        </label>
        <select
          aria-label="Filter logs by engine"
          value={engine}
          onChange={(event) => setEngine(Number(event.currentTarget.value))}
        >
          <option value={0}>All engines</option>
          {engines.map((each) => (
            <option key={each} value={each}>
              Engine {each}
            </option>
          ))}
        </select>
      </div>
      <div
        class="nbp-log"
        role="log"
        aria-label="Engine logs"
        aria-live="off"
        tabIndex={0}
        ref={scroller}
        onScroll={({ currentTarget: box }) => {
          following.current = box.scrollHeight - box.scrollTop - box.clientHeight < 20;
        }}
      >
        {shown.length === 0 && <Note>{lines.length ? 'No line matches.' : 'What tasks print appears here.'}</Note>}
        {shown.slice(-MOST_SHOWN).map((line) => (
          <div key={line.key} class={`nbp-logLine nbp-mod-${line.stream}`}>
            <span class="nbp-engine" title={line.engine ? `Engine ${line.engine}` : undefined}>
              {line.engine || ''}
            </span>
            <span>
              <Pieces pieces={line.pieces} />
            </span>
          </div>
        ))}
      </div>
    </>
  );
}
