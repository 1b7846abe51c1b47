import { startFleet } from '../support/fleet.js'
import { until } from '../support/wait.js'

export const FLEET = {
  async 'Commands that wait for a machine'(t, most) {
    const [laptop, cloud] = (await startFleet(t, ['laptop', 'cloud'])).members
    const { id } = await laptop.createSession()
    await laptop.stop()
    await until(async () => (await cloud.request('GET', `/v1/sessions/${id}`)).body.away, 'it to be away')
    await cloud.command(id, { type: 'send', id: 'message', text: 'Hello' })
    const resume = (n) => cloud.command(id, { type: 'resume_queue', id: `${n}` })
    const answers = await Promise.all(Array.from({ length: most }, (_, n) => resume(n)))
    t.match(
      answers.filter(({ status }) => status !== 200),
      { length: 1, 0: { status: 429, body: { code: 'queue_full' } } },
    )
    t.equal((await cloud.command(id, { type: 'cancel', id: 'cancel', messageId: 'message' })).status, 200)
  },
}
