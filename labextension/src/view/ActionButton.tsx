import { useContext, useState } from 'preact/hooks';

import type { Action } from '../protocol';
import { AimContext, useFeed } from './parts';

const VERBS = {
  cancel: 'Cancel',
  cancelgroup: 'Cancel',
  canceljob: 'Cancel',
  stop: 'Stop',
  stopjob: 'Stop',
  kill: 'Kill',
};

/** An actor's state and a job's hours are lost for good, so those take a second click, and not a double one. */
export function ActionButton({ action, subject }: { action: Action; subject: string }) {
  const [feed, aim] = [useFeed(), useContext(AimContext)!];
  const [step, setStep] = useState<'ready' | 'confirm' | 'sent'>('ready');
  const verb = VERBS[action.ask];
  const label = `${verb} ${subject}`;
  const text = { ready: verb, confirm: 'Confirm', sent: feed.unheard.includes(label) ? 'Queued' : verb }[step];
  const click = (event: MouseEvent) => {
    if (event.detail > 1 || step === 'sent') {
      return;
    } else if (aim.hasMissed(event)) {
      feed.tell('The list moved under the pointer, so that click did nothing.');
    } else if (step === 'ready' && (action.ask === 'kill' || action.ask === 'canceljob')) {
      setStep('confirm');
    } else {
      setStep('sent');
      void feed.act(action, label).then(() => setStep('ready'));
    }
  };
  return (
    <button
      class={`nbp-action nbp-mod-${step}`}
      aria-label={text === verb ? label : `${text}: ${verb.toLowerCase()} ${subject}`}
      aria-disabled={step === 'sent'}
      title={verb === 'Stop' ? `${label}, and keep what it has` : label}
      onClick={click}
      onBlur={() => step === 'confirm' && setStep('ready')}
    >
      {text}
    </button>
  );
}
