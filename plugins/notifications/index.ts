import fp from 'fastify-plugin'
import type { Server } from 'node:http'
import { Notification, Presence, PushStatus, PushSubscription } from '../../schemas/notifications.ts'
import { hashToken, LOCAL_DEVICE_ID } from '../access/index.ts'
import { Refusal } from '../../lib/refusal.ts'
import { responses, NoContent, typed } from '../requests/index.ts'
import { wordedIn } from './languages.ts'
import { Notifier } from './notifier.ts'
import { posterTo } from './notify-url.ts'
import { explain, succeeded } from './post.ts'
import type { Posters } from './posters.ts'
import { WebPush } from './web-push.ts'
import { testNotification, undeliveredNotification } from './wording.ts'

export { TIMED_OUT, UNREACHABLE } from './post.ts'

declare module 'fastify' {
  interface FastifyInstance {
    /** For a fleet, whose members notify for each other's devices. */
    notifications: {
      posters: Posters
      /** The same on servers that have the same `--notify-url`. */
      notifyUrlHash: string | undefined
      report: (deviceId: string, presence: Presence) => Promise<void>
      announceUndelivered: (text: string) => Promise<void>
    }
  }
}

export interface NotificationsOptions {
  /** An ntfy topic or a webhook to post to as well. */
  notifyUrl?: string
  /** Put conversation text in what is posted to `notifyUrl`. */
  notifyText?: boolean
}

const SWEEP_EVERY_MS = 60_000
const tags = ['Notifications']

export default fp<NotificationsOptions & { server: Server }>(
  async (app, { notifyUrl, notifyText = false, server }) => {
    const poster = notifyUrl ? posterTo(notifyUrl, notifyText, app.address) : undefined
    const push = await WebPush.open(app.storage, app.address)
    const notifier = new Notifier(app, push, poster)
    app.decorate('notifications', {
      posters: notifier.posters,
      notifyUrlHash: notifyUrl && hashToken(notifyUrl),
      report: (deviceId, presence) => notifier.report(deviceId, presence),
      async announceUndelivered(text) {
        const badge = await notifier.badge()
        await notifier.announce(() => undeliveredNotification(app.machine, text, badge))
      },
    })

    app.lifecycle.on('changed', (change) => notifier.notice(change))
    app.lifecycle.on('deleted', (id) => notifier.forget(id))
    server.once('listening', () => notifier.resume())
    const sweep = () => void push.subscriptions().catch((error: unknown) => app.log.error(error))
    const sweeps = setInterval(sweep, SWEEP_EVERY_MS).unref()
    app.addHook('onClose', async () => {
      clearInterval(sweeps)
      await notifier.close()
    })

    typed(app).get('/v1/push', {
      schema: {
        tags,
        operationId: 'getPush',
        summary: "Get the server's push key, and this device's subscription",
        response: responses({ 200: PushStatus }),
      },
      handler: async ({ device }) => {
        const { endpoint, language } = (await push.subscriptions()).get(device.id) ?? {}
        return { publicKey: await push.publicKey(), endpoint, language, notifyUrl: !!poster }
      },
    })

    typed(app).put('/v1/push/subscription', {
      schema: {
        tags,
        operationId: 'subscribe',
        summary: 'Push to this device, in place of any earlier subscription of it',
        body: PushSubscription,
        response: responses({ 204: NoContent }),
      },
      async handler({ device, body }, reply) {
        if (device.id === LOCAL_DEVICE_ID)
          throw new Refusal(400, 'invalid_request', 'Only a paired device can subscribe.')
        await push.subscribe(device.id, body)
        return reply.code(204).send(null)
      },
    })

    typed(app).delete('/v1/push/subscription', {
      schema: {
        tags,
        operationId: 'unsubscribe',
        summary: 'Stop pushing to this device',
        response: responses({ 204: NoContent }),
      },
      async handler({ device }, reply) {
        await push.unsubscribe(device.id)
        return reply.code(204).send(null)
      },
    })

    typed(app).post('/v1/push/test', {
      schema: {
        tags,
        operationId: 'testPush',
        summary: 'Send a test to this device, or to `--notify-url` if it is not subscribed',
        response: responses({ 200: Notification }),
      },
      async handler({ device }) {
        const [badge, subscriptions] = await Promise.all([notifier.badge(), push.subscriptions()])
        const notification = await wordedIn(subscriptions.get(device.id)?.language, () =>
          testNotification(app.machine, badge),
        )
        const pushed = await push.send(device.id, notification)
        const status = pushed ?? (await poster?.(notification))
        if (status === undefined)
          throw new Refusal(409, 'not_subscribed', 'Turn on notifications on this device first.')
        if (succeeded(status)) return notification
        const [who, advice] =
          pushed === undefined
            ? ['The --notify-url address', 'Check it']
            : ['The push service', "Check the server's connection, or turn notifications off and on"]
        throw new Refusal(502, 'push_failed', `${who} ${explain(status)}. ${advice}.`)
      },
    })

    typed(app).post('/v1/presence', {
      schema: {
        tags,
        operationId: 'reportPresence',
        summary: 'Say that the user is looking at a session, or has left it',
        body: Presence,
        response: responses({ 204: NoContent }),
      },
      async handler({ device, body }, reply) {
        await notifier.report(device.id, body)
        return reply.code(204).send(null)
      },
    })
  },
  { name: 'notifications', dependencies: ['access', 'session-lifecycle'] },
)
