import { mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'

/** macOS allows 103 bytes and Linux 107. A longer path is silently cut. */
const MAX_SOCKET_PATH_BYTES = 100

/**
 * Calls `use` with a name for the socket that is short enough to bind or connect to, which Node does at once.
 * The socket itself stays in the private data folder, where no cleaner of temporary files removes it.
 */
export function withShortAddress<Result>(address: string, use: (address: string) => Result): Result {
  if (Buffer.byteLength(address) <= MAX_SOCKET_PATH_BYTES) return use(address)
  // Not tmpdir(), which can be too long itself.
  const shortcut = mkdtempSync('/tmp/holdfast-')
  try {
    symlinkSync(dirname(address), join(shortcut, 'to'))
    return use(join(shortcut, 'to', basename(address)))
  } finally {
    rmSync(shortcut, { recursive: true })
  }
}
