/** Draws without losing the keyboard's place. If that is gone, as a pressed Cancel is, its row or section takes over. */
export function keepingFocus(root: HTMLElement, draw: () => void): void {
  const focused = () => (root.getRootNode() as Partial<DocumentOrShadowRoot>).activeElement;
  const heirs: HTMLElement[] = [];
  for (let each = focused(); each && root.contains(each); each = each.parentElement) {
    if (heirs.length === 0 || each.hasAttribute('tabindex')) {
      heirs.push(each as HTMLElement);
    }
  }
  draw();
  if (!root.contains(focused() ?? null)) {
    heirs.find((heir) => heir.isConnected)?.focus({ preventScroll: true });
  }
}
