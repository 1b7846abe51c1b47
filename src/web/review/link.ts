import type { Server } from '../server.ts'

/** `from` is the screen that Back leads to. */
export const fileLink = (
  server: Server,
  id: string,
  path: string,
  from: 'chat' | 'changes' | 'files' = 'changes',
  line?: number,
) => server.link(`/s/${id}/file?${new URLSearchParams({ path, from, ...(line && { line: String(line) }) })}`)

/** With `turn`, what the turn that holds that position changed. */
export const changesLink = (server: Server, id: string, turn?: number) =>
  server.link(`/s/${id}/changes${turn === undefined ? '' : `?turn=${turn}`}`)

export const folderLink = (server: Server, id: string, folder = '') =>
  server.link(`/s/${id}/file?${new URLSearchParams({ folder })}`)
