import fp from 'fastify-plugin'
import { IdParams } from '../../schemas/http.ts'
import { PublicUrlCheck } from '../../schemas/machine.ts'
import { NewPreviewLink, PreviewAddress, PreviewLink, PreviewList, PreviewSetup } from '../../schemas/previews.ts'
import { Refusal } from '../../lib/refusal.ts'
import { LOCAL_DEVICE_ID } from '../access/index.ts'
import { responses, typed } from '../requests/index.ts'
import { Grants, type Scope } from './grants.ts'
import { SessionPorts } from './ports.ts'
import { Setup } from './setup.ts'

export interface PreviewOptions {
  previewUrl?: string
  previewPort?: number
  /** Keeps an address that was set in the app for the next start. */
  savePreviewAddress?: (address: PreviewAddress) => Promise<void>
  /** The pids of what a session's agent and shell have started. */
  processesOf: (sessionId: string) => Promise<number[]>
}

const tags = ['Previews']

/** Shows a session's dev servers to paired devices, on an origin that is not the app's. */
export default fp<PreviewOptions>(
  async (app, { previewUrl, previewPort, savePreviewAddress, processesOf }) => {
    const { lifecycle, storage } = app

    async function stillAllowed({ deviceId, sessionId }: Scope) {
      const paired = deviceId === LOCAL_DEVICE_ID || (await storage.devices.list()).some(({ id }) => id === deviceId)
      return paired && lifecycle.get(sessionId).then(Boolean, () => false)
    }

    const grants = new Grants(stillAllowed)
    const ports: SessionPorts = new SessionPorts(processesOf, () => [app.address.port, setup.current.port])
    const setup = new Setup(app, { url: previewUrl, port: previewPort }, { grants, ports })

    // A fault here must not keep the user from the app, where it can be mended. Each new link tries again.
    app.addHook('onListen', async () => {
      if (previewUrl && previewPort) await setup.listener().catch(({ message }: Error) => app.log.error(message))
    })
    app.addHook('preClose', () => setup.close())

    typed(app).get('/v1/sessions/:id/previews', {
      schema: {
        tags,
        operationId: 'listPreviews',
        summary: "The ports that the session's own processes listen on",
        params: IdParams,
        response: responses({ 200: PreviewList }),
      },
      handler: async ({ chat }) => ({ previews: (await ports.list(chat.id)).map((port) => ({ port })) }),
    })

    typed(app).post('/v1/sessions/:id/previews', {
      schema: {
        tags,
        operationId: 'createPreviewLink',
        summary: 'A link that opens one of those ports in a browser',
        params: IdParams,
        body: NewPreviewLink,
        response: responses({ 200: PreviewLink }),
      },
      async handler({ chat: { id }, body: { port, path = '/' }, device, headers }) {
        const listener = await setup.listener(headers.origin)
        if (!(await ports.find(id, port))) {
          throw new Refusal(404, 'port_not_open', `Nothing in this session listens on port ${port}.`)
        }
        return { url: listener.linkTo(grants.newLink({ scope: { deviceId: device.id, sessionId: id, port }, path })) }
      },
    })

    typed(app).get('/v1/preview-url', {
      schema: {
        tags,
        operationId: 'getPreviewUrl',
        summary: 'Where previews are served',
        response: responses({ 200: PreviewSetup }),
      },
      handler: async () => setup.current,
    })

    typed(app).put('/v1/preview-url', {
      schema: {
        tags,
        operationId: 'setPreviewUrl',
        summary: 'Listen on the port and check that the address leads to it, then use and save both',
        body: PreviewAddress,
        response: responses({ 200: PreviewAddress }),
      },
      handler: ({ body, headers }) => setup.change(body, headers.origin, savePreviewAddress),
    })

    typed(app).post('/v1/preview-url/check', {
      schema: {
        tags,
        operationId: 'checkPreviewUrl',
        summary: 'Check that the preview address leads to its port, for sockets too',
        response: responses({ 200: PublicUrlCheck }),
      },
      handler: () => setup.check(),
    })
  },
  { name: 'previews', dependencies: ['access', 'session-lifecycle', 'session-routes'] },
)
