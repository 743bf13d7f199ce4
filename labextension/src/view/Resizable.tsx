import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';

import { recall, remember } from './storage';

const LEAST = 40; // pixels
const STEPS: Record<string, number> = { ArrowUp: -24, ArrowDown: 24 };

/** A section's body, with an edge to drag. With no `memory`, the height lasts as long as the view. */
export function Resizable({
  title,
  memory,
  children,
}: {
  title: string;
  memory?: string;
  children: ComponentChildren;
}) {
  const [height, setHeight] = useState(() => Number(memory && recall(memory)) || 0); // 0: as its content needs
  const body = useRef<HTMLDivElement>(null);
  const grip = useRef(0); // the height, less the pointer's position

  const resize = (wanted: number) => {
    setHeight(wanted);
    if (memory) {
      remember(memory, String(wanted));
    }
  };
  const grab = (event: PointerEvent) => {
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    grip.current = body.current!.offsetHeight - event.clientY;
  };
  const drag = (event: PointerEvent) => {
    if ((event.currentTarget as Element).hasPointerCapture(event.pointerId)) {
      resize(Math.max(LEAST, Math.round(grip.current + event.clientY)));
    }
  };
  const step = (event: KeyboardEvent) => {
    if (event.key in STEPS) {
      event.preventDefault();
      resize(Math.max(LEAST, body.current!.offsetHeight + STEPS[event.key]!));
    }
  };
  return (
    <>
      <div
        ref={body}
        class={`nbp-body ${height ? 'nbp-mod-sized' : ''}`}
        style={height ? { height: `${height}px` } : {}}
      >
        {children}
      </div>
      <div
        class="nbp-edge"
        role="separator"
        tabIndex={0}
        aria-label={`Resize ${title}`}
        aria-valuenow={height}
        data-lm-suppress-shortcuts
        title="Drag to resize. Double-click to fit."
        onPointerDown={grab}
        onPointerMove={drag}
        onKeyDown={step}
        onDblClick={() => resize(0)}
      />
    </>
  );
}
