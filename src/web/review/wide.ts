import { signal } from '@preact/signals'

const query = matchMedia('(min-width: 1100px)')

/** There is room for Changes beside the conversation, and for a split view. */
export const wide = signal(query.matches)
query.addEventListener('change', () => (wide.value = query.matches))
