import type { FastifyInstance } from 'fastify'
import { once } from 'node:events'
import pLimit from 'p-limit'
import type { PreviewAddress, PreviewSetup } from '../../schemas/previews.ts'
import { Refusal } from '../../lib/refusal.ts'
import { checkLeadsHere } from '../machine-routes/index.ts'
import type { Grants } from './grants.ts'
import type { Listener } from './listener.ts'
import type { SessionPorts } from './ports.ts'

const notSetUp = () =>
  new Refusal(
    409,
    'preview_not_set_up',
    'Previews need an address of their own. Point a second address of your proxy at a free port, such as 4654, and set both in the app, or with --preview-url and --preview-port.',
  )

/** The preview address, and the listener behind it. */
export class Setup {
  current: PreviewSetup
  readonly #app: FastifyInstance
  readonly #parts: { grants: Grants; ports: SessionPorts }
  readonly #serially = pLimit(1)
  #listener: Listener | undefined

  constructor(app: FastifyInstance, current: PreviewSetup, parts: { grants: Grants; ports: SessionPorts }) {
    this.current = current
    this.#app = app
    this.#parts = parts
  }

  /** Starts the listener if need be. Throws a Refusal that says what is wrong with the set-up. */
  listener(appOrigin?: string) {
    return this.#serially(async () => {
      const { url, port } = this.current
      if (!url || !port) throw notSetUp()
      const origin = this.#originOf(url, appOrigin)
      return (this.#listener ??= await this.#listen(origin, port))
    })
  }

  async check() {
    const listener = await this.listener()
    return this.#checkLeadsTo(listener, listener.origin, this.current.port!)
  }

  /** If the new address does not work, the old one stays. */
  change({ url, port }: PreviewAddress, appOrigin?: string, save?: (address: PreviewAddress) => Promise<void>) {
    return this.#serially(async () => {
      const origin = this.#originOf(url, appOrigin)
      const old = this.#listener
      const next = old && port === this.current.port ? old : await this.#listen(origin, port)
      try {
        if (!(await this.#checkLeadsTo(next, origin, port)).verified) {
          const message = `${origin} asks for a password, which browsers would send on to whatever is previewed. Remove it.`
          throw new Refusal(400, 'url_needs_password', message)
        }
        await save?.({ url: origin, port })
      } catch (error) {
        if (next !== old) next.close()
        throw error
      }
      if (next !== old || next.origin !== origin) this.#parts.grants.endAll()
      if (next !== old) old?.close()
      next.origin = origin
      this.#listener = next
      return (this.current = { url: origin, port })
    })
  }

  close() {
    this.#parts.grants.endAll()
    return this.#serially(() => this.#listener?.close())
  }

  #originOf(text: string, appOrigin?: string) {
    const url = URL.canParse(text) ? new URL(text) : undefined
    if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.origin}/`) {
      throw new Refusal(400, 'invalid_url', 'A preview URL looks like https://preview.example.com, with no path.')
    }
    const { origin } = url
    const { address } = this.#app
    if (origin === appOrigin || address.allowsOrigin(origin, '') || address.describe().lanUrls.includes(origin)) {
      const message = `${origin} is the app's own address, where a preview could read its token. Use another host name or port.`
      throw new Refusal(400, 'url_is_the_apps', message)
    }
    return origin
  }

  async #listen(origin: string, port: number) {
    const { Listener } = await import('./listener.ts')
    const listener = new Listener(origin, { ...this.#parts, log: this.#app.log })
    await once(listener.server.listen(port, this.#app.address.host), 'listening').catch(
      (cause: NodeJS.ErrnoException) => {
        const why = cause.code === 'EADDRINUSE' ? 'is in use' : `cannot be listened on (${cause.code})`
        throw new Refusal(409, 'preview_port_unavailable', `Port ${port} ${why}. Choose another for previews.`, {
          cause,
        })
      },
    )
    return listener
  }

  #checkLeadsTo({ server }: Listener, origin: string, port: number) {
    const localUrl = this.#app.address.localUrl.replace(/\d+$/, `${port}`)
    return checkLeadsHere({ server, address: { localUrl } }, origin)
  }
}
