import { isLoopback } from '../schemas/transport.ts'

/** Whether a URL leads each device that opens it to that device itself. */
export function isOnlyLocal(url: string) {
  const hostname = new URL(url).hostname.replace(/\.$/, '')
  return isLoopback(hostname) || hostname.endsWith('.localhost') || ['0.0.0.0', '[::]'].includes(hostname)
}
