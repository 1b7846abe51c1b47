/** Safari ends the composition before its Enter arrives, and marks that key only by this code. */
const IME_KEY_CODE = 229

export const confirmsComposition = (event: KeyboardEvent) => event.isComposing || event.keyCode === IME_KEY_CODE

export const hasKeyboard = () => matchMedia('(pointer: fine)').matches

/** On a touch keyboard, Enter is the only way to start a new line. */
export const sendsMessage = (event: KeyboardEvent) =>
  event.key === 'Enter' && !event.shiftKey && (event.metaKey || event.ctrlKey || hasKeyboard())

export const recallsMessage = ({ key, altKey, ctrlKey, metaKey, shiftKey }: KeyboardEvent) =>
  key === 'ArrowUp' && !(altKey || ctrlKey || metaKey || shiftKey)
