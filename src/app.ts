import Fastify, { LogController, type FastifyInstance, type FastifyServerOptions } from 'fastify'
import { Address } from '../plugins/access/index.ts'
import access from '../plugins/access/index.ts'
import approvalStamping from '../plugins/approval-stamping/index.ts'
import imports from '../plugins/imports/index.ts'
import machineRoutes, { type MachineOptions } from '../plugins/machine-routes/index.ts'
import metrics from '../plugins/metrics/index.ts'
import { guardDataFolder } from '../lib/node/own-files.ts'
import replayChunking from '../plugins/replay-chunking/index.ts'
import requests, { schemaController } from '../plugins/requests/index.ts'
import sessionLifecycle, { type LifecycleOptions } from '../plugins/session-lifecycle/index.ts'
import sessionRoutes from '../plugins/session-routes/index.ts'
import sockets from '../plugins/sockets/index.ts'
import transcriptStorage, { type StorageOptions } from '../plugins/transcript-storage/index.ts'
import apiDocs from '../plugins/api-docs/index.ts'
import search from '../plugins/search/index.ts'
import exporting from '../plugins/export/index.ts'
import review from '../plugins/review/index.ts'
import notifications, { type NotificationsOptions } from '../plugins/notifications/index.ts'
import terminal, { type TerminalOptions } from '../plugins/terminal/index.ts'
import webAssets from '../plugins/web-assets/index.ts'
import worktrees from '../plugins/worktrees/index.ts'
import type { AgentDefinition } from './agents/adapter.ts'
import { catalog, type CatalogOptions } from './agents/catalog.ts'
import { keeperRunner } from './keeper/link/runner.ts'
import { version } from './version.ts'

export type { Adapter, AgentDefinition } from './agents/adapter.ts'

export interface AppOptions
  extends
    StorageOptions,
    Omit<LifecycleOptions, 'runner'>,
    Omit<MachineOptions, 'version'>,
    Partial<CatalogOptions>,
    NotificationsOptions,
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

/** The whole server, not yet listening. */
export async function createApp(options: AppOptions): Promise<FastifyInstance> {
  const { data, host = '127.0.0.1', publicUrl, trustProxy, logger = false } = options
  const env = Object.fromEntries(
    Object.entries(options.env ?? process.env).filter(([name]) => !name.startsWith('HOLDFAST_')),
  )
  const agents = [...(await catalog({ ...options, env })), ...(options.agents ?? [])]
  const address = new Address(host, publicUrl)
  const app = Fastify({
    logger,
    trustProxy,
    schemaController,
    logController: new LogController({ disableRequestLogging: true }),
    forceCloseConnections: true,
    pluginTimeout: 0,
    rewriteUrl: ({ url = '/' }) => address.strip(url),
  })

  const unguard = guardDataFolder(data)
  app.addHook('onClose', async () => unguard())
  try {
    await options.prepare?.(app)
    await app.register(requests)
    await app.register(transcriptStorage, options)
    await app.register(approvalStamping)
    await app.register(sessionLifecycle, { ...options, runner: keeperRunner({ data, agents, env }) })
    await app.register(sockets)
    await app.register(replayChunking)
    await app.register(access, { address })
    await app.register(sessionRoutes)
    await app.register(machineRoutes, { ...options, version })
    await app.register(worktrees, { data, env })
    await app.register(imports, { agents, env })
    await app.register(metrics)
    await app.register(apiDocs)
    await app.register(search, options)
    await app.register(exporting)
    await app.register(review, { ...options, env })
    await app.register(notifications, options)
    await app.register(terminal, { ...options, env })
    await app.register(webAssets)
  } catch (error) {
    await app.close()
    throw error
  }
  return app
}
