import { PassThrough } from 'node:stream'
import { Grant } from '#plugins/previews/grants.js'

/** Whether the grant is valid just before `ms` have passed, and just after. */
function validAround(t, ms, { inUse }) {
  let now = Date.now()
  t.capture(Date, 'now', () => now)
  const grant = new Grant({})
  if (inUse) grant.track(new PassThrough())
  return [ms - 1, 2].map((step) => ((now += step), grant.valid))
}

export const PREVIEWS = {
  'A preview that is not used': (t, limit) => t.same(validAround(t, limit, { inUse: false }), [true, false]),
  'A preview in use': (t, limit) => t.same(validAround(t, limit, { inUse: true }), [true, false]),
}
