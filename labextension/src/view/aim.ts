/**
 * Makes sure that a click acts on what was aimed at.
 *
 * Rows come, go and change places as work ends, also between the two halves of a double click. So a button that has
 * slid under the pointer takes no click for a moment, and rows keep their order while the pointer is busy among them.
 */

const REACTION = 1000; // milliseconds in which a click was meant for what was there before
const HOLD = 2500; // after the pointer's last move

export class Aim {
  private at?: { x: number; y: number };
  private movedAt = -Infinity;
  private slid?: { button: Element; at: number };

  constructor(private readonly root: HTMLElement) {
    const track = ({ clientX: x, clientY: y }: PointerEvent) => {
      [this.at, this.movedAt] = [{ x, y }, performance.now()];
    };
    root.addEventListener('pointermove', track);
    root.addEventListener('pointerdown', track);
    root.addEventListener('pointerleave', () => (this.at = undefined));
  }

  get holdsOrder(): boolean {
    return this.at !== undefined && performance.now() - this.movedAt < HOLD;
  }

  /** Draws, and notes what that brings under the pointer. */
  during(draw: () => void): void {
    const before = this.underPointer();
    draw();
    const button = this.underPointer();
    if (button && button !== before) {
      this.slid = { button, at: performance.now() };
    }
  }

  /** A key's click has no detail, and goes to the focus. */
  hasMissed({ detail, currentTarget }: MouseEvent): boolean {
    return detail > 0 && this.slid?.button === currentTarget && performance.now() - this.slid.at < REACTION;
  }

  private underPointer(): Element | null | undefined {
    const page = this.root.getRootNode() as Partial<DocumentOrShadowRoot>;
    return this.at && page.elementFromPoint?.(this.at.x, this.at.y)?.closest('.nbp-action');
  }
}
