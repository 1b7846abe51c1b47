import fp from 'fastify-plugin'

export interface NotificationsOptions {
  /** An ntfy topic or a webhook to post to as well. */
  notifyUrl?: string
  /** Put conversation text in what is posted to `notifyUrl`. */
  notifyText?: boolean
}

export default fp<NotificationsOptions>(async () => {}, {
  name: 'notifications',
  dependencies: ['access', 'session-lifecycle'],
})
