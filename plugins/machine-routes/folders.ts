import type { FastifyInstance } from 'fastify'
import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, readdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { MachineQuery } from '../../schemas/fleet.ts'
import { Folder, FolderQuery, NewFolder, RecentFolders } from '../../schemas/machine.ts'
import { fullPath } from '../../lib/node/folders.ts'
import { shareJob } from '../../lib/queues.ts'
import { Refusal } from '../../lib/refusal.ts'
import { responses, typed } from '../requests/index.ts'
import { checkFolder } from '../session-lifecycle/index.ts'

const tags = ['Machine']
const MAX_FOLDERS = 2000

const isFolder = (path: string) => checkFolder(path).catch(() => false)

const inRepository = (path: string): boolean =>
  existsSync(join(path, '.git')) || (dirname(path) !== path && inRepository(dirname(path)))

async function foldersIn(path: string) {
  const entries = await readdir(path, { withFileTypes: true }).catch((cause: NodeJS.ErrnoException) => {
    throw new Refusal(403, 'folder_unreadable', `The server may not read ${path} (${cause.code}).`)
  })
  const names: string[] = []
  for (const entry of entries) {
    if (entry.isDirectory() || (entry.isSymbolicLink() && (await isFolder(join(path, entry.name)))))
      names.push(entry.name)
  }
  const collator = new Intl.Collator(undefined, { numeric: true })
  names.sort((a, b) => +a.startsWith('.') - +b.startsWith('.') || collator.compare(a, b))
  return names.slice(0, MAX_FOLDERS).map((name) => ({ name, path: join(path, name) }))
}

function cannotMake(path: string, error: unknown): never {
  const { code, syscall } = error as NodeJS.ErrnoException
  if (code === 'EEXIST') throw new Refusal(409, 'folder_exists', `${path} is a file. Choose another name.`)
  if (!syscall && code !== 'ERR_INVALID_ARG_VALUE') throw error
  throw new Refusal(409, 'folder_not_made', `The server cannot make ${path} (${code}).`)
}

export function addFolderRoutes(app: FastifyInstance, env: NodeJS.ProcessEnv) {
  const { preferences } = app.lifecycle
  const clones = new Map<string, Promise<void>>()
  const closing = new AbortController()
  app.addHook('preClose', async () => {
    closing.abort()
    await Promise.allSettled(clones.values())
  })

  async function describe(given: string, agent = ''): Promise<Folder> {
    const path = await checkFolder(given)
    return {
      path,
      parent: dirname(path) === path ? undefined : dirname(path),
      folders: await foldersIn(path),
      git: inRepository(path),
      trusted: await preferences.trusts({ cwd: path, agent }),
      last: await preferences.lastChoices(path),
    }
  }

  async function make(path: string, { url, id = randomUUID() }: NewFolder) {
    if (url === undefined) return mkdir(path, { recursive: true })
    const { clone } = await import('../../lib/node/git-actions/index.ts')
    const key = JSON.stringify([id, url, path])
    return shareJob(clones, key, () => clone({ id: key, url, path, env, signal: closing.signal }))
  }

  typed(app).post('/v1/folders', {
    schema: {
      tags,
      operationId: 'createFolder',
      summary: 'Make a folder, or clone a repository into a new one. It answers when that is done',
      body: NewFolder,
      response: responses({ 201: Folder }),
    },
    async handler({ body }, reply) {
      const path = fullPath(body.path)
      await make(path, body).catch((error: unknown) => cannotMake(path, error))
      return reply.code(201).send(await describe(path))
    },
  })

  typed(app).get('/v1/folders', {
    schema: {
      tags,
      operationId: 'getFolder',
      summary: 'Browse for a folder to work in',
      querystring: FolderQuery,
      response: responses({ 200: Folder }),
    },
    handler: ({ query }) => describe(query.path ?? '~', query.agent),
  })

  typed(app).get('/v1/recent-folders', {
    schema: {
      tags,
      operationId: 'listRecentFolders',
      summary: 'The folders of the newest sessions',
      querystring: MachineQuery,
      response: responses({ 200: RecentFolders }),
    },
    handler: () => preferences.recentFolders(),
  })
}
