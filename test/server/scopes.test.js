// Every route and socket of the real app, with every kind of credential.
import t from 'tap'
import { describeRoutes } from '../../scripts/openapi/document.js'
import { registeredRoutes } from '../../scripts/openapi/routes.js'
import { holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

/** All that a caller without a `full` token may use. A route that admits one more must be added here, on purpose. */
const SHARE = ['attach', 'getBlob', 'getTranscript']
const ALLOWED = {
  share: SHARE,
  metrics: ['getMetrics'],
  read: [
    ...SHARE,
    'exportSession',
    'getControls',
    'getCosts',
    'getOutline',
    'getServer',
    'getSession',
    'listSessions',
    'search',
    'watchSessions',
  ],
}
const MISSING = '00000000-0000-4000-8000-000000000000'

const server = await startServer(t)
const [shared, other] = [await server.createSession(), await server.createSession()]

async function scoped(scope) {
  return (await holdfast(['token', 'create', scope, '--scope', scope, '--data', server.data])).stdout.trim()
}
async function share({ id }, hours = 1) {
  const made = await server.call('POST', `/v1/sessions/${id}/shares`, { hours })
  return { ...made, token: made.link.split('#share=')[1] }
}
const [read, metrics] = await Promise.all([scoped('read'), scoped('metrics')])

/** The document's operations, and the routes that it leaves out, such as HEAD. */
async function everyOperation() {
  const routes = (await registeredRoutes()).filter(({ method, config }) => method !== 'OPTIONS' && !config?.open)
  const { paths } = describeRoutes(routes)
  const published = Object.values(paths).flatMap((path) => Object.values(path))
  const operations = routes.map(({ method, url, schema, wsHandler }) => {
    const stated = published.find(({ operationId }) => operationId === schema?.operationId)?.['x-credentials']
    return { method, url, name: schema?.operationId, stated, socket: !!wsHandler && method === 'GET' }
  })
  return [...operations, { method: 'POST', url: '/v1/shutdown' }, { method: 'GET', url: '/v1/no-such-route' }]
}

/** The outcome of the request, and of the upgrade if it is a socket. A body that is not JSON keeps it from acting. */
async function tryOut({ method, url, socket }, token, id) {
  const path = url.replace(':id', id).replace(/:\w+(\(.*?\))?|\*/g, 'x')
  const body = ['GET', 'HEAD'].includes(method) ? {} : { body: '{', headers: { 'content-type': 'application/json' } }
  const response = await server.fetch(path, { method, token, ...body })
  const answers = [{ status: response.status, text: await response.text() }]
  if (socket) {
    const opened = ({ ws }) => (ws.terminate(), { status: 101 })
    answers.push(await server.socket(path, token).then(opened, ({ status, message }) => ({ status, text: message })))
  }
  return answers
}

t.test('each credential gets into what its scope promises, and nothing else', async (t) => {
  const [link, ended, expired] = [await share(shared), await share(shared), await share(shared, 1e-9)]
  await server.call('DELETE', `/v1/sessions/${shared.id}/shares/${ended.id}`)
  const revoked = await server.newToken('Lost')
  await server.request('DELETE', '/v1/devices/current', undefined, revoked)
  const callers = { full: server.token, read, metrics, share: link.token }
  const strangers = { none: '', revoked, ended: ended.token, expired: expired.token }

  const operations = await everyOperation()
  const wrong = []
  for (const operation of operations) {
    const { method, url, name, stated } = operation
    const admitted = Object.keys(callers).filter((scope) => scope === 'full' || ALLOWED[scope].includes(name))
    if (stated && String(stated) !== String(admitted)) wrong.push(`${name} is documented for ${stated}`)
    for (const [caller, token] of Object.entries({ ...callers, ...strangers })) {
      const expected = admitted.includes(caller) ? undefined : caller in strangers ? 401 : 403
      // With the real session, a full token's requests would start git and more.
      for (const { status, text } of await tryOut(operation, token, caller === 'full' ? MISSING : shared.id)) {
        const refusal = status === 401 || (status === 403 && !/terminal/i.test(text + url)) ? status : undefined
        if (expected ? status !== expected : refusal) wrong.push(`${method} ${url} gave ${status} to ${caller}`)
      }
    }
    if (!url.includes(':id')) continue
    const [existing, missing] = [
      await tryOut(operation, link.token, other.id),
      await tryOut(operation, link.token, MISSING),
    ]
    if (JSON.stringify(existing) !== JSON.stringify(missing) || existing.some(({ status }) => status !== 403))
      wrong.push(`${method} ${url} tells a share of another session`)
  }
  t.same(wrong, [])
  t.ok(operations.length > 60)
  t.same(
    ALLOWED.read.filter((name) => !operations.some((operation) => operation.name === name)),
    [],
    'the list names only routes that exist',
  )
  t.same([server.puppets, (await server.session(shared.id)).head], [[], 1])
})

t.test('a socket that may only read takes no command, and hears of no device', async (t) => {
  const owner = await server.attach(shared.id)
  const readers = [
    await server.attach(shared.id, {}, read),
    await server.attach(shared.id, {}, (await share(shared)).token),
  ]
  const list = await server.socket('/v1/socket', read)
  await server.newToken('Tablet')
  await until(() => owner.frames.find(({ device }) => device?.name === 'Tablet'))
  await owner.sees({ type: 'shares_changed', id: shared.id })
  for (const reader of readers) t.match(await reader.send('rm -rf'), { type: 'error', code: 'forbidden' })
  await owner.command({ type: 'configure', title: 'Renamed' })
  await until(() => [list, ...readers].every(({ session }) => session?.title === 'Renamed'))
  t.notMatch(JSON.stringify([list, ...readers].map(({ frames }) => frames)), /Tablet|shares_changed|rm -rf/)
})

t.test('devices get names of their own, can be renamed, and show their scope and last use', async (t) => {
  const newCode = () => server.call('POST', '/v1/pairing-codes')
  const pair = (code) => server.call('POST', '/v1/pair', { code, name: 'Chrome on Linux' })
  const fullWidth = (text) => text.replace(/./g, (letter) => String.fromCharCode(letter.charCodeAt(0) + 0xfee0))
  const first = await pair(fullWidth((await newCode()).code))
  const second = await pair(` ${(await newCode()).link}\n`)
  t.same([first.device.name, second.device.name], ['Chrome on Linux', 'Chrome on Linux 2'])

  const before = Date.now()
  const client = await server.attach(other.id, {}, second.token)
  t.match(await holdfast(['devices', 'rename', second.device.id, 'Desk', '--data', server.data]), { code: 0 })
  await client.send('hello')
  t.match(await client.sees({ type: 'user_message' }), { by: 'Desk' }, 'an open socket has the new name')

  await server.restart()
  const { devices } = await server.call('GET', '/v1/devices')
  const named = (name) => devices.find((device) => device.name === name)
  t.ok(named('Desk').lastUsedAt >= before)
  t.same([named('Chrome on Linux').lastUsedAt, named('read').scope], [undefined, 'read'])
})
