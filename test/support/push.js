import ece from 'http_ece'
import { createECDH, randomBytes } from 'node:crypto'
import { standIn } from './stand-in.js'
import { until } from './wait.js'

/** A push service and webhook on loopback. Start the server with its `env`. */
export async function startPushService(t) {
  const requests = []
  const inboxes = new Map()
  const { url } = await standIn(t, async (request, response) => {
    const { url, headers } = request
    const body = Buffer.concat(await request.toArray())
    const inbox = inboxes.get(url)
    const status = inbox?.statuses.shift() ?? 201
    requests.push({ url, headers, body })
    if (inbox && status === 201) {
      inbox.pushes.push(inbox.decrypt(body))
      inbox.onPush?.(inbox.pushes.at(-1))
    }
    response.writeHead(status, { location: '/redirected' }).end()
  })

  /** A browser's subscription, and what it is sent. `statuses` are the service's next answers. */
  function browser(host = 'fcm.googleapis.com') {
    const privateKey = createECDH('prime256v1')
    const keys = { p256dh: privateKey.generateKeys('base64url'), auth: randomBytes(16).toString('base64url') }
    const path = `/${host}/${randomBytes(8).toString('hex')}`
    const pushes = []
    const inbox = {
      subscription: { endpoint: `https:/${path}`, keys },
      pushes,
      statuses: [],
      decrypt: (body) => JSON.parse(ece.decrypt(body, { version: 'aes128gcm', privateKey, authSecret: keys.auth })),
      gets: (count) => until(() => pushes[count - 1], `push number ${count}`),
    }
    inboxes.set(path, inbox)
    return inbox
  }

  const env = { NODE_OPTIONS: `--import=${new URL('push-preload.js', import.meta.url).href}`, PUSH_MOCK: url }
  return { url, env, requests, browser }
}
