// Asks the system for its listening TCP sockets, and which of them certain processes hold.
import { execFile } from 'node:child_process'
import { readlinkSync } from 'node:fs'
import { readdir, readFile } from 'node:fs/promises'
import { endianness } from 'node:os'
import { SocketAddress } from 'node:net'
import { promisify } from 'node:util'

export interface ListeningSocket {
  address: string
  port: number
  /** Set if one of the processes holds it. Tells, at next to no cost, whether that is still so. */
  stillHeld?: () => boolean
}

const LISTEN = '0A'
/** Without /proc there is no cheap way to ask again, so lsof's answer stands this long, while the process lives. */
const LSOF_STANDS_MS = 1000

function linkAt(path: string) {
  try {
    return readlinkSync(path)
  } catch {
    return ''
  }
}

/** /proc writes an address as 32-bit words in the machine's byte order. */
function addressOf(hex: string) {
  const bytes = Buffer.from(hex, 'hex')
  if (endianness() === 'LE') bytes.swap32()
  if (bytes.length === 4) return bytes.join('.')
  const address = bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:')
  return new SocketAddress({ address, family: 'ipv6' }).address.replace(/^::ffff:(?=.*\.)/, '')
}

async function fromProc(pids: number[]): Promise<ListeningSocket[]> {
  const paths = new Map<string, string>()
  for (const pid of pids) {
    const folder = `/proc/${pid}/fd`
    for (const fd of await readdir(folder).catch(() => [])) paths.set(linkAt(`${folder}/${fd}`), `${folder}/${fd}`)
  }
  const tables = await Promise.all(['tcp', 'tcp6'].map((name) => readFile(`/proc/net/${name}`, 'utf8').catch(() => '')))
  const lines = tables.flatMap((table) => table.split('\n')).filter((line) => line.includes(` ${LISTEN} `))
  return lines.flatMap((line) => {
    const fields = line.trim().split(/ +/)
    if (fields[3] !== LISTEN) return []
    const [address, port] = fields[1]!.split(':')
    const link = `socket:[${fields[9]}]`
    const path = paths.get(link)
    const stillHeld = path ? () => linkAt(path) === link : undefined
    return { address: addressOf(address!), port: parseInt(port!, 16), stillHeld }
  })
}

function lives(pid: number) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

export async function fromLsof(pids: number[]): Promise<ListeningSocket[]> {
  const env = { PATH: '/usr/sbin:/usr/bin:/usr/local/sbin' }
  const asking = promisify(execFile)('lsof', ['-nPw', '-iTCP', '-sTCP:LISTEN', '-Fptn'], { env, timeout: 10_000 })
  const { stdout } = await asking.catch((error: { code: unknown; stdout: string }) => {
    // That is how it says that nothing listens.
    if (error.code === 1) return error
    throw error
  })
  const until = performance.now() + LSOF_STANDS_MS
  return stdout.split(/^p/m).flatMap((ofProcess) => {
    const pid = parseInt(ofProcess)
    const stillHeld = pids.includes(pid) ? () => performance.now() < until && lives(pid) : undefined
    return [...ofProcess.matchAll(/^tIPv([46])\nn\[?(.+?)\]?:(\d+)$/gm)].map(([, family, address, port]) => ({
      address: address === '*' ? (family === '4' ? '0.0.0.0' : '::') : address!,
      port: Number(port),
      stillHeld,
    }))
  })
}

export const listeningSockets = process.platform === 'linux' ? fromProc : fromLsof
