import t from 'tap'
import { needsPostgres, startFleet } from '../support/fleet.js'
import { until } from '../support/wait.js'

t.test(
  'a viewer on another member is redacted, shown to the owner, and closed with the link',
  needsPostgres(),
  async (t) => {
    const [home, other] = (await startFleet(t, ['home', 'other'])).members
    const { id, client, agent } = await home.working()
    const shares = `/v1/sessions/${id}/shares`
    const made = await home.call('POST', shares, {})
    await client.sees({ type: 'shares_changed' })
    const token = made.link.split('#share=')[1]
    await until(async () => (await other.fetch(`/v1/sessions/${id}/transcript`, { token })).ok)
    const viewer = await other.attach(id, {}, token)
    await agent.text('Live')
    await viewer.sees({ text: 'Live' })
    t.notMatch(JSON.stringify(viewer.frames), /"Test"|"home"/)

    await until(() => client.frames.filter(({ type }) => type === 'shares_changed').length > 1)
    t.match(await home.call('GET', shares), { shares: [{ viewers: { length: 1 } }] })
    await home.call('DELETE', `${shares}/${made.id}`)
    t.equal(await viewer.closed, 4401)

    const second = (await home.call('POST', shares, {})).link.split('#share=')[1]
    const read = (token) => other.request('GET', `/v1/sessions/${id}/transcript?after=0&bytes=2000`, undefined, token)
    await until(async () => (await read(second)).status === 200)
    other.link.refuse()
    await until(async () => /127\.0\.0\.1/.test((await read()).body.message), 'the owner to be told of the database')
    const refused = await read(second)
    t.match(refused, { status: 503, body: { retry: true } })
    t.notMatch(JSON.stringify(refused), /fleet|127\.0\.0\.1/, 'a viewer is not told why')
  },
)
