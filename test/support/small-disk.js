// A disk that can really be filled: a small tmpfs in a mount namespace of its own, which needs no privileges.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, rmSync, statfsSync } from 'node:fs'
import { join } from 'node:path'
import { tempFolder } from './folders.js'
import { BIN, bareEnv, startServer } from './server.js'

const UNSHARE = ['--map-root-user', '--mount']

/** Options for a test that needs one. Containers often forbid it, so it is skipped under CI too. */
export function needsSmallDisk() {
  const { status } = spawnSync('unshare', [...UNSHARE, 'mount', '-t', 'tmpfs', 'tmpfs', tempFolder()])
  return status === 0 ? {} : { skip: 'a tmpfs cannot be mounted: it needs util-linux and user namespaces' }
}

/** Mounts one until the test ends. Only programs that are started `under` it see it at `path`. */
export async function smallDisk(t, megabytes = 128) {
  const path = tempFolder()
  const script = `mount -t tmpfs -o size=${megabytes}m,mode=700 tmpfs "$0" && echo mounted && exec cat`
  const holder = spawn('unshare', [...UNSHARE, 'sh', '-c', script, path], { stdio: ['pipe', 'pipe', 'inherit'] })
  await once(holder.stdout, 'data')
  const under = ['nsenter', '--target', String(holder.pid), '--user', '--mount', '--preserve-credentials']
  const data = join(path, 'data')
  const servers = []
  /** The name by which this process reaches a file on it. Not for SQLite, which would resolve the link. */
  const outside = (file) => `/proc/${holder.pid}/root${file}`
  const filler = outside(join(path, 'filler'))

  const disk = {
    path,
    data,
    under,
    outside,
    freeBytes() {
      const { bavail, bsize } = statfsSync(outside(path))
      return bavail * bsize
    },
    /** Takes every free byte. */
    fill() {
      try {
        for (const piece = Buffer.alloc(1 << 20); ;) appendFileSync(filler, piece)
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error
      }
    },
    /** Gives back what `fill` took. */
    free: () => rmSync(filler, { force: true }),
    /** Runs the `holdfast` command to its end, on the disk's data folder. */
    async holdfast(args, env = bareEnv()) {
      const options = { env: { ...env, HOLDFAST_DATA: data }, stdio: ['ignore', 'pipe', 'pipe'] }
      const child = spawn(under[0], [...under.slice(1), process.execPath, BIN, ...args], options)
      const texts = [child.stdout, child.stderr].map(async (stream) => Buffer.concat(await stream.toArray()).toString())
      const [[code], stdout, stderr] = await Promise.all([once(child, 'close'), ...texts])
      return { code, stdout, stderr }
    },
    /** As `startServer`, with its data folder on the disk. */
    async startServer(options) {
      const token = (await disk.holdfast(['token', 'create', 'Test'])).stdout.trim()
      servers.push(await startServer(undefined, { ...options, data, under, token }))
      return servers.at(-1)
    },
    async end() {
      for (const server of servers) await server.kill()
      disk.free()
      await disk.holdfast(['stop'])
      holder.stdin.end()
      await once(holder, 'close')
    },
  }
  t?.teardown(() => disk.end())
  return disk
}
