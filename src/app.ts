import Fastify, { LogController, type FastifyInstance, type FastifyServerOptions } from 'fastify'
import fp from 'fastify-plugin'
import type { Scope } from '../schemas/access.ts'
import access, { Address, createPairingCode, createToken } from '../plugins/access/index.ts'
import approvalStamping from '../plugins/approval-stamping/index.ts'
import fleet, { type FleetOptions } from '../plugins/fleet/index.ts'
import gitActions from '../plugins/git-actions/index.ts'
import checkpoints, { type CheckpointOptions } from '../plugins/checkpoints/index.ts'
import costs from '../plugins/costs/index.ts'
import imports from '../plugins/imports/index.ts'
import machineRoutes, { type MachineOptions } from '../plugins/machine-routes/index.ts'
import metrics from '../plugins/metrics/index.ts'
import { guardDataFolder } from '../lib/node/own-files.ts'
import replayChunking from '../plugins/replay-chunking/index.ts'
import requests, { schemaController } from '../plugins/requests/index.ts'
import sessionDirectory from '../plugins/session-directory/index.ts'
import sessionLifecycle, { type LifecycleOptions } from '../plugins/session-lifecycle/index.ts'
import sessionRoutes from '../plugins/session-routes/index.ts'
import shares from '../plugins/shares/index.ts'
import sockets from '../plugins/sockets/index.ts'
import transcriptStorage, { type StorageOptions } from '../plugins/transcript-storage/index.ts'
import apiDocs from '../plugins/api-docs/index.ts'
import search from '../plugins/search/index.ts'
import exporting from '../plugins/export/index.ts'
import review from '../plugins/review/index.ts'
import notifications, { type NotificationsOptions } from '../plugins/notifications/index.ts'
import previews, { type PreviewOptions } from '../plugins/previews/index.ts'
import terminal, { type TerminalOptions } from '../plugins/terminal/index.ts'
import webAssets from '../plugins/web-assets/index.ts'
import worktrees from '../plugins/worktrees/index.ts'
import type { AgentDefinition } from './agents/adapter.ts'
import { catalog, type CatalogOptions } from './agents/catalog.ts'
import { keeperRunner } from './keeper/link/runner.ts'
import { sessionProcesses } from './keeper/session-processes.ts'
import { forward } from './mount.ts'
import { version } from './version.ts'

export type { Adapter, AgentDefinition } from './agents/adapter.ts'

export interface AppOptions
  extends
    StorageOptions,
    Omit<LifecycleOptions, 'runner'>,
    Omit<MachineOptions, 'version'>,
    Partial<CatalogOptions>,
    FleetOptions,
    NotificationsOptions,
    Omit<CheckpointOptions, 'env'>,
    Omit<PreviewOptions, 'processesOf'>,
    Omit<TerminalOptions, 'env'> {
  /** What the caller will listen on. It decides which Host headers are allowed. */
  host?: string
  publicUrl?: string
  /** The addresses whose X-Forwarded-For is believed. It changes only what is logged. */
  trustProxy?: string
  /** Agents to offer beside the usual ones. */
  agents?: AgentDefinition[]
  /** Called before any route is added. */
  prepare?: (app: FastifyInstance) => unknown
  logger?: FastifyServerOptions['logger']
}

export interface HoldfastOptions extends Omit<AppOptions, 'host' | 'logger'> {
  /** The path to serve under: `/holdfast` by default. */
  prefix?: string
}

declare module 'fastify' {
  interface FastifyInstance {
    holdfast: {
      /** Pairs one browser, within ten minutes. Ask once the server listens. */
      pairingLink(): Promise<string>
      /** For a program. It is listed as a device with that name. */
      createToken(name: string, options?: { scope?: Scope }): Promise<string>
    }
  }
}

/** The whole server, not yet listening. */
export const createApp = (options: AppOptions) => compose(options)

/** Mounts Holdfast in another Fastify server. */
export const holdfast = fp<HoldfastOptions>(
  async (parent, { prefix = '/holdfast', ...options }) => {
    const path = prefix.replace(/\/+$/, '')
    if (!path)
      throw new Error('Holdfast needs a prefix of its own, such as /holdfast. For a whole server, use createApp.')

    async function mount(scope: FastifyInstance) {
      const app = await compose(options, scope)
      scope.addHook('onReady', async () => {
        await app.ready()
      })
      // Open sockets would keep the server from closing, and `onClose` comes after that. It is for a failed start.
      scope.addHook('preClose', async () => app.close())
      scope.addHook('onClose', async () => app.close())
      forward(scope, app)
      parent.decorate('holdfast', {
        pairingLink: async () => (await createPairingCode(app.storage, app.address)).link,
        createToken: async (name, { scope } = {}) => (await createToken(app.storage, name, { scope })).token,
      })
    }
    await parent.register(mount, { prefix: path })
  },
  { name: 'holdfast', fastify: '5.x' },
)
export default holdfast

/** `parent` is the scope that it is mounted in, whose server, prefix and log it then uses. */
async function compose(options: AppOptions, parent?: FastifyInstance): Promise<FastifyInstance> {
  const { data, host = '127.0.0.1', publicUrl, trustProxy, logger = false } = options
  const env = Object.fromEntries(
    Object.entries(options.env ?? process.env).filter(([name]) => !name.startsWith('HOLDFAST_')),
  )
  const agents = [...(await catalog({ ...options, env })), ...(options.agents ?? [])]
  const address = new Address(host, publicUrl, parent?.prefix)
  const app = Fastify({
    logger,
    loggerInstance: parent?.log,
    trustProxy,
    schemaController,
    logController: new LogController({ disableRequestLogging: true }),
    forceCloseConnections: true,
    pluginTimeout: 0,
    rewriteUrl: ({ url = '/' }) => address.strip(url),
  })
  const { server } = parent ?? app
  server.on('listening', () => {
    const bound = server.address()
    if (!bound || typeof bound === 'string') return
    address.port = bound.port
    if (parent) address.host = bound.address
  })

  const unguard = guardDataFolder(data)
  app.addHook('onClose', async () => unguard())
  try {
    await options.prepare?.(app)
    await app.register(requests)
    await app.register(transcriptStorage, options)
    await app.register(approvalStamping)
    await app.register(sessionLifecycle, { ...options, runner: keeperRunner({ data, agents, env }) })
    await app.register(sessionDirectory)
    await app.register(sockets)
    await app.register(replayChunking)
    await app.register(access, { address })
    await app.register(shares)
    await app.register(sessionRoutes)
    await app.register(machineRoutes, { ...options, version, checks: agents, env })
    await app.register(worktrees, { data, env })
    await app.register(gitActions, { env })
    await app.register(imports, { agents, env })
    await app.register(checkpoints, { ...options, env })
    await app.register(costs)
    await app.register(metrics)
    await app.register(apiDocs)
    await app.register(search, options)
    await app.register(exporting)
    await app.register(review, { ...options, env })
    await app.register(notifications, { ...options, server })
    await app.register(fleet, { ...options, version })
    await app.register(terminal, { ...options, env })
    await app.register(previews, { ...options, processesOf: (id) => sessionProcesses(data, id) })
    await app.register(webAssets)
  } catch (error) {
    await app.close()
    throw error
  }
  return app
}
