import type { FastifyInstance } from 'fastify'
import { existsSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { Folder, FolderQuery, RecentFolders } from '../../schemas/machine.ts'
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

export function addFolderRoutes(app: FastifyInstance) {
  const { preferences } = app.lifecycle

  typed(app).get('/v1/folders', {
    schema: {
      tags,
      operationId: 'getFolder',
      summary: 'Browse for a folder to work in',
      querystring: FolderQuery,
      response: responses({ 200: Folder }),
    },
    async handler({ query }) {
      const path = await checkFolder(query.path ?? homedir())
      const trusted = await preferences.trusts({ cwd: path, agent: query.agent ?? '' })
      return {
        path,
        parent: dirname(path) === path ? undefined : dirname(path),
        folders: await foldersIn(path),
        git: inRepository(path),
        trusted,
        last: await preferences.lastChoices(path),
      }
    },
  })

  typed(app).get('/v1/recent-folders', {
    schema: {
      tags,
      operationId: 'listRecentFolders',
      summary: 'The folders of the newest sessions',
      response: responses({ 200: RecentFolders }),
    },
    handler: () => preferences.recentFolders(),
  })
}
