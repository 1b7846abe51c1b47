import { usePresence } from '../notifications/presence.ts'
import type { Server } from '../server.ts'
import { useReadMark } from './read-mark.ts'

/** Tells the server that its user is on a screen of this session, and what they have seen. It renders nothing. */
export default function Attention({ server, id }: { server: Server; id: string }) {
  usePresence(server, id)
  useReadMark()
  return null
}
