import type { Server } from '../server.ts'

/** `from` is the screen that Back leads to. */
export const fileLink = (server: Server, id: string, path: string, from: 'chat' | 'changes' = 'changes') =>
  server.link(`/s/${id}/file?${new URLSearchParams({ path, from })}`)
