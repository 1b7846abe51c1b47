import '../support/fresh-build.js'
import t from 'tap'
import { MAX_FRAME_BYTES } from '#schemas/index.js'
import { envelope, event, init } from '../client/support.js'
import { checkFrame } from '../support/schemas.js'

const check = (frame, path = '/v1/sessions/s/socket?tail=1') =>
  checkFrame(`ws://127.0.0.1${path}`, JSON.stringify(frame))

t.test('the check on every frame that tests see refuses what the schemas do not describe', async (t) => {
  t.doesNotThrow(() => check(envelope([init])))
  t.throws(() => check({ type: 'hologram' }), /ServerFrame/)
  t.throws(() => check({ ...init, cwd: 5 }), /SessionInit\/cwd: Expected string/)
  t.throws(() => check({ ...init, key: 'k' }), /SessionInit\/key: Unexpected property/)
  t.throws(() => check(envelope([{ ...init, key: 'k' }])), /StructuredReplay\/events\/0/)
  t.throws(() => check(event(2, 'turn_end', { reason: 'paused' })), /TurnEnd\/reason/)
  t.throws(() => check({ ...init, cwd: 'é'.repeat(MAX_FRAME_BYTES / 2) }), /A frame has \d+ bytes/)
  t.throws(() => check(init, '/v1/socket'), /ListFrame/, "another socket's frame")
  t.throws(() => check(init, '/v1/other'), /Add the schema of \/v1\/other/)
})
