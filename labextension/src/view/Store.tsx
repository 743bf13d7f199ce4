import { useState } from 'preact/hooks';

import { count, joined, size } from '../format';
import type { StoredObject, StoreUse } from '../protocol';
import { CellLink, Icon, Name, Note } from './parts';

const words = new Intl.Collator('en', { numeric: true }).compare;

const ORDERS = {
  Variable: (a, b) => Number(!a.names.length) - Number(!b.names.length) || words(label(a), label(b)),
  Type: (a, b) => words(a.type ?? '', b.type ?? ''),
  Holders: (a, b) => words(a.holders.join(), b.holders.join()),
  Size: (a, b) => a.size - b.size,
} satisfies Record<string, (a: StoredObject, b: StoredObject) => number>;

type Order = keyof typeof ORDERS;

function label(object: StoredObject): string {
  return object.names.join(', ') || `from ${object.made_by}`;
}

export function Store({ use, objects }: { use: StoreUse; objects: StoredObject[] }) {
  const [[order, sign], setOrder] = useState<[Order, number]>(['Size', -1]);
  const sorted = [...objects].sort((a, b) => sign * ORDERS[order](a, b) || words(a.id, b.id));
  return (
    <>
      <div class="nbp-row">
        <div
          class="nbp-meter"
          role="meter"
          aria-label="Store use"
          aria-valuemax={use.capacity}
          aria-valuenow={use.used}
        >
          {use.used > 0 && <span class="nbp-mod-busy" style={{ width: `${(100 * use.used) / use.capacity}%` }} />}
        </div>
        {use.spilled > 0 && <div class="nbp-detail nbp-warning">{size(use.spilled)} spilled to disk</div>}
      </div>
      {objects.length === 0 ? (
        <Note>The store is empty.</Note>
      ) : (
        <div class="nbp-sorting">
          {(Object.keys(ORDERS) as Order[]).map((each) => (
            <button
              key={each}
              aria-label={`Sort by ${each.toLowerCase()}`}
              aria-pressed={each === order}
              onClick={() => setOrder([each, each === order ? -sign : each === 'Size' ? -1 : 1])}
            >
              {each}
              {each === order && <Icon name={sign < 0 ? 'caretDown' : 'caretUp'} />}
            </button>
          ))}
        </div>
      )}
      <ul class="nbp-list">
        {sorted.map((object) => (
          <li key={object.id} class="nbp-row">
            <div class={`nbp-line ${object.names.length ? 'nbp-code' : 'nbp-nameless'}`}>
              <Name text={label(object)} />
              <CellLink origin={object.origin} />
              <span class="nbp-figure">{size(object.size)}</span>
            </div>
            <div class="nbp-detail">
              {joined(
                object.type,
                object.where === 'disk' && 'on disk',
                object.holders.length && `held by ${object.holders.join(', ')}`,
              )}
            </div>
          </li>
        ))}
      </ul>
      {use.objects > objects.length && (
        <Note>
          {count(objects.length)} of {count(use.objects)} objects: the largest, and those with a variable of their own.
        </Note>
      )}
    </>
  );
}
