import t from 'tap'
import { needsPostgres, startFleet } from '../support/fleet.js'
import { startPushService } from '../support/push.js'
import { holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const statusOn = async (server, token, path = '/v1/sessions') => (await server.fetch(path, { token })).status
const connected = (server, wanted) =>
  until(async () => {
    const { problem, members } = await server.call('GET', '/v1/fleet')
    return wanted ? !problem && members.every(({ away }) => !away) : problem
  }, `${server.name}'s link`)

t.test('pairing once', needsPostgres(), async (t) => {
  const service = await startPushService(t)
  const { env } = service
  const flags = { notifyUrl: `${service.url}/hook` }
  const { members, add, query } = await startFleet(t, ['cloud'], { env })
  const [cloud] = members

  // It has a device and a subscription from before it joined.
  const alone = await startServer(t, { env })
  const old = service.browser()
  const oldKey = (await alone.call('GET', '/v1/push')).publicKey
  await alone.call('PUT', '/v1/push/subscription', old.subscription)
  await alone.stop()
  const laptop = await add('laptop', { data: alone.data, token: alone.token, flags })
  await Promise.all([laptop, cloud].map((server) => connected(server, true)))

  const pair = async (maker, taker) => {
    const { code } = await maker.call('POST', '/v1/pairing-codes')
    return { code, ...(await taker.call('POST', '/v1/pair', { code, name: 'Phone' })) }
  }

  await t.test('a code, a token, its scope and its revocation hold through every member at once', async (t) => {
    const { code, token, device } = await pair(laptop, cloud)
    t.same([await statusOn(laptop, token), await statusOn(cloud, token)], [200, 200])
    for (const server of [laptop, cloud])
      t.match(await server.request('POST', '/v1/pair', { code, name: 'Thief' }), { body: { code: 'invalid_code' } })
    const socket = await laptop.socket('/v1/socket', token)
    await cloud.call('DELETE', `/v1/devices/${device.id}`)
    t.equal(await statusOn(laptop, token), 401)
    await socket.closed

    const reader = (
      await holdfast(['token', 'create', 'Reader', '--scope', 'read', '--data', laptop.data])
    ).stdout.trim()
    t.same([await statusOn(cloud, reader), await statusOn(cloud, reader, '/v1/folders?machine=laptop')], [200, 403])
  })

  await t.test('a right code costs other codes no try, and a wrong one costs every code one', async (t) => {
    const newCode = async (server) => (await server.call('POST', '/v1/pairing-codes')).code
    const use = async (code) => (await cloud.request('POST', '/v1/pair', { code, name: 'Tablet' })).status
    const kept = await newCode(cloud)
    for (let i = 0; i < 5; i++) await pair(laptop, cloud)
    t.equal(await use(kept), 201)
    const guessed = [await newCode(cloud), await newCode(laptop)]
    for (let i = 0; i < 5; i++) await use('WRONG')
    for (const code of guessed) t.equal(await use(code), 403)
  })

  await t.test('a share holds through every member', async (t) => {
    const { id } = await cloud.createSession({ machine: 'laptop' })
    const share = await laptop.call('POST', `/v1/sessions/${id}/shares`, { hours: 1 })
    const reads = (server) => statusOn(server, share.link.split('share=')[1], `/v1/sessions/${id}/transcript`)
    t.equal(await reads(cloud), 200)
    await cloud.call('DELETE', `/v1/sessions/${id}/shares/${share.id}`)
    t.same([await reads(cloud), await reads(laptop)], [401, 401])
  })

  await t.test('with no database each knows the devices, and none that it revokes comes back', async (t) => {
    const { token, device } = await pair(cloud, cloud)
    const rows = await query('SELECT topic, key, value::text FROM shared')
    laptop.link.refuse()
    await connected(laptop, false)
    t.equal(await statusOn(laptop, token), 200)
    t.match((await holdfast(['doctor', '--data', laptop.data])).stdout, /problem +Fleet .* cannot be reached/)
    await laptop.call('DELETE', `/v1/devices/${device.id}`)
    laptop.link.restore()
    await until(async () => (await statusOn(cloud, token)) === 401, 'the revocation')

    const { value } = rows.find(({ key }) => key === device.id)
    await query('UPDATE shared SET value = $2 WHERE key = $1', [device.id, value])
    await Promise.all([laptop, cloud].map((server) => connected(server, true)))
    t.same([await statusOn(laptop, token), await statusOn(cloud, token)], [401, 401], 'as from an old backup')
    t.same(await query('SELECT value FROM shared WHERE key = $1', [device.id]), [{ value: null }])
  })

  await t.test(
    'each device is notified once, under its own key, unless the user looks through any member',
    async (t) => {
      const phone = service.browser()
      const { publicKey } = await laptop.call('GET', '/v1/push')
      await cloud.call('PUT', '/v1/push/subscription', phone.subscription)
      const sentTo = (path) => service.requests.filter(({ url }) => path.endsWith(url))
      const { id, agent, client } = await cloud.working()

      await laptop.call('POST', '/v1/presence', { page: 'one', sessionId: id })
      await agent.ask('seen')
      await client.status('waiting')
      await laptop.command(id, { type: 'answer', id: 'yes', approvalId: 'seen', optionId: 'yes' })
      await laptop.call('POST', '/v1/presence', { page: 'one' })
      await agent.end()
      await Promise.all([phone.gets(1), old.gets(1)])

      await cloud.stop()
      await until(async () => (await laptop.session(id)).away, 'it to be away')
      await laptop.command(id, { type: 'send', id: 'm', text: 'Keep my words', attachments: [{ blob: 'none' }] })
      await cloud.start()
      await Promise.all([phone.gets(2), old.gets(2), until(() => sentTo('/hook').length > 1, 'the webhook')])
      const expected = { length: 2, 0: { kind: 'finished', machine: 'cloud' }, 1: { kind: 'failed', body: 'refused' } }
      for (const pushes of [phone.pushes, old.pushes]) t.match(pushes, expected)
      t.equal(sentTo('/hook').length, 2, "at the other member's --notify-url too")
      t.match(sentTo(phone.subscription.endpoint)[0].headers.authorization, `k=${publicKey}`)
      t.match(sentTo(old.subscription.endpoint)[0].headers.authorization, `k=${oldKey}`)
    },
  )

  await t.test('a device that is revoked while a member is away gets nothing done there', async (t) => {
    await connected(laptop, true)
    const { id } = await laptop.createSession({ machine: 'cloud' })
    const lost = await pair(laptop, laptop)
    await cloud.stop()
    await until(async () => (await laptop.session(id)).away, 'it to be away')
    for (const command of [
      { type: 'send', id: 'm', text: 'Wipe it all' },
      { type: 'configure', id: 'c', title: 'Mine' },
    ])
      await laptop.request('POST', `/v1/sessions/${id}/commands`, command, lost.token)
    t.equal((await laptop.session(id)).waiting.length, 2)
    await laptop.call('DELETE', `/v1/devices/${lost.device.id}`)
    const fresh = await pair(laptop, laptop)
    await until(async () => !(await laptop.session(id)).waiting, 'nothing to wait')

    await cloud.start()
    t.same(await Promise.all([lost, fresh].map(({ token }) => statusOn(cloud, token))), [401, 200], 'from the start')
    await until(async () => (await query('SELECT FROM commands WHERE command IS NOT NULL')).length === 0, 'its rows')
    t.match((await cloud.transcript(id)).slice(1), {
      length: 1,
      0: { code: 'command_refused', values: { error: 'device_revoked', words: 'Wipe it all' } },
    })
    t.not((await cloud.session(id)).title, 'Mine')
    await old.gets(3)
  })

  await t.test('a message that finds its session deleted comes back in a notification', async (t) => {
    const { id } = await laptop.createSession({ machine: 'cloud' })
    await cloud.stop()
    await until(async () => (await laptop.session(id)).away, 'it to be away')
    await laptop.command(id, { type: 'send', id: 'm', text: 'Too late' })
    cloud.link.refuse()
    await cloud.start()
    await cloud.call('DELETE', `/v1/sessions/${id}`)
    cloud.link.restore()
    t.match(await old.gets(4), { kind: 'failed', body: 'Too late' })
  })
})
